# A trial's effects at its last visit, from R's mmrm: the model's own under MAR, then the ANCOVA of the conditional means
# under mar, j2r, cr and cir, and with a second argument their jackknife errors. The CSV has id, arm, visit, base and y,
# for visits after the baseline; the reference arm is named "control".
suppressMessages(library(mmrm))
args <- commandArgs(TRUE)
all <- read.csv(args[1])
all$arm <- relevel(factor(all$arm), "control")
all$visit <- factor(all$visit)
all$id <- factor(all$id)
visits <- nlevels(all$visit)
mean_model <- ~ 0 + visit + visit:base + visit:arm

effects <- function(data) {
  fit <- mmrm(y ~ 0 + visit + visit:base + visit:arm + us(visit | id), data, optimizer = "nlminb")
  sigma <- VarCorr(fit)
  patients <- data[!duplicated(data$id), c("id", "arm", "base")]
  mean_of <- function(arm, base) {
    grid <- data.frame(visit = factor(levels(all$visit), levels(all$visit)), base, arm = factor(arm, levels(all$arm)))
    drop(model.matrix(mean_model, grid)[, names(coef(fit))] %*% coef(fit))
  }
  finals <- t(sapply(seq_len(nrow(patients)), function(i) {
    rows <- data[data$id == patients$id[i], ]
    y <- rep(NA, visits)
    y[as.integer(rows$visit)] <- rows$y
    if (!is.na(y[visits])) return(rep(y[visits], 4))
    seen <- which(!is.na(y))
    own <- mean_of(patients$arm[i], patients$base[i])
    other <- mean_of("control", patients$base[i])
    given <- function(mean) if (length(seen)) sum(sigma[visits, seen] * solve(sigma[seen, seen], y[seen] - mean[seen])) else 0
    gain <- if (length(seen)) (own - other)[max(seen)] else 0
    c(own[visits] + given(own), other[visits] + c(given(own), given(other), given(own) + gain))
  }))
  arms <- 1 + seq_len(nlevels(all$arm) - 1)
  last <- paste0("visit", levels(all$visit)[visits], ":arm", levels(all$arm)[arms])
  c(coef(fit)[last], coef(lm(finals ~ arm + base, patients))[arms, ])
}

whole <- effects(all)
cat(format(whole, digits = 10), "")
if (length(args) > 1) {
  without <- sapply(levels(all$id), function(id) effects(droplevels(all[all$id != id, ])))
  count <- ncol(without)
  cat(format(apply(without[-seq_len(nlevels(all$arm) - 1), ], 1, sd) * (count - 1) / sqrt(count), digits = 10))
}
