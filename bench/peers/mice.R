# mice's defaults on each run of the CSV on stdin. Prints the draws of one column's gaps, a value to a line.
args <- commandArgs(trailingOnly = TRUE)
all <- read.csv(file("stdin"), na.strings = "", stringsAsFactors = TRUE)
if (all(all[[args[1]]] %in% c(0, 1, NA))) all[[args[1]]] <- factor(all[[args[1]]])
for (table in split(all[-1], all$run)) {
  # With one incomplete column, more rounds change nothing.
  drawn <- mice::mice(table, m = as.integer(args[2]), maxit = 1, printFlag = FALSE)$imp[[args[1]]]
  for (draw in drawn) writeLines(as.character(draw))
}
