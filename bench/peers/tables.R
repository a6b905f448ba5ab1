# Seconds that missForest and mice take on the TSV on stdin.
table <- read.delim(file("stdin"), stringsAsFactors = TRUE)
seconds <- function(work) system.time(suppressWarnings(work))[["elapsed"]]
loaded <- lapply(c("missForest", "ranger", "mice", "rpart"), loadNamespace)
cat(
  seconds(missForest::missForest(table)),
  seconds(mice::mice(table, printFlag = FALSE)),
  seconds(mice::mice(table, method = "cart", printFlag = FALSE))
)
