# Writes r_analyses.json, with base R and the package shapes. Run it in this folder: Rscript r_analyses.R
options(rgl.useNULL = TRUE)
suppressMessages(library(shapes))
set.seed(1)

full_distance <- function(a, b) sin(riemdist(a, b))
gpa <- function(X) procGPA(X, tol1 = 1e-13, tol2 = 1e-13, tangentcoords = "partial", distances = FALSE, pcaoutput = FALSE)

# Rows of partial tangent coordinates at the full Procrustes mean.
tangents <- function(X) {
  mean <- gpa(X)$mshape
  mean <- mean / centroid.size(mean)
  t(apply(X, 3, function(x) {
    turned <- procOPA(mean, x / centroid.size(x), scale = FALSE)$Bhat
    turned - sum(turned * mean) * mean
  }))
}

# The df, R squared and F of the last term of a linear model, with sums of squares added over the responses.
term_test <- function(Y, reduced, full) {
  fits <- lapply(list(reduced, full), function(design) lm.fit(design, as.matrix(Y)))
  left <- sapply(fits, function(fit) sum(fit$residuals^2))
  df <- sapply(fits, function(fit) fit$df.residual)
  c(df = df[1] - df[2], residual_df = df[2], r_squared = 1 - left[2] / left[1],
    F = (left[1] - left[2]) / (df[1] - df[2]) / (left[2] / df[2]))
}

size_tests <- function(Y, logs, label) {
  one <- matrix(1, length(logs))
  classes <- model.matrix(~label)
  by_class <- anova(lm(logs ~ label))
  within <- function(x) term_test(Y, classes, cbind(classes, x))
  permuted <- replicate(4999, within(ave(logs, label, FUN = function(x) x[sample.int(length(x))]))["F"])
  list(size = c(by_class$Df, summary(lm(logs ~ label))$r.squared, by_class$F[1], by_class$Pr[1]),
       overall = term_test(Y, one, cbind(one, logs)), within = within(logs),
       within_p = (1 + sum(permuted >= within(logs)["F"])) / 5000)
}

# Ledoit and Wolf (2004), for residuals in rows.
shrunk_covariance <- function(E) {
  S <- crossprod(E) / nrow(E)
  sphere <- mean(diag(S)) * diag(ncol(E))
  amount <- min(1, sum(apply(E, 1, function(e) sum((tcrossprod(e) - S)^2))) / nrow(E)^2 / sum((S - sphere)^2))
  (1 - amount) * S + amount * sphere
}

clusters <- function(tree) {
  unique(unlist(lapply((length(tree$labels) - 1):1, function(k) {
    parts <- split(tree$labels, cutree(tree, k))
    unname(sapply(parts[lengths(parts) > 1], paste, collapse = "; "))
  })))
}

mean_distances <- function(means) {
  as.dist(outer(seq_along(means), seq_along(means), Vectorize(function(i, j) if (i == j) 0 else full_distance(means[[i]], means[[j]]))) |>
    `dimnames<-`(list(names(means), names(means))))
}

analyses <- function(name, dimensions) {
  table <- read.csv(file.path("../../examples/data", paste0(name, ".csv")))
  X <- aperm(array(t(table[-(1:2)]), c(dimensions, (ncol(table) - 2) / dimensions, nrow(table))), c(2, 1, 3))
  label <- factor(table$label)
  rows <- split(seq_along(label), label)
  Y <- tangents(X)
  sizes <- apply(X, 3, centroid.size)
  pca <- prcomp(Y)

  centres <- rowsum(Y, label) / tabulate(label)
  W <- shrunk_covariance((Y - centres[label, ]) * sqrt(nrow(Y) / (nrow(Y) - nlevels(label))))
  root <- solve(chol(W))
  cva <- prcomp(centres %*% root)
  variates <- seq_len(nlevels(label) - 1)
  slope <- coef(lm(Y ~ log(sizes) + label))[2, ]

  # Threes of consecutive specimens of one class stand in for groups.
  group <- paste(label, ave(seq_along(label), label, FUN = function(x) (seq_along(x) - 1) %/% 3))
  by_group <- function(values) rowsum(values, group) / c(table(group))
  result <- list(
    mean_size = tapply(sizes, label, mean), sd_size = tapply(sizes, label, sd),
    specimens = size_tests(Y, log(sizes), label),
    groups = size_tests(by_group(Y), c(by_group(log(sizes))), factor(tapply(table$label, group, unique))),
    regression_scores = (scale(Y, scale = FALSE) %*% slope / sqrt(sum(slope^2)))[1:5],
    pc_shares = (pca$sdev^2 / sum(pca$sdev^2))[pca$sdev > 1e-6], pc_scores = pca$x[1, 1:8],
    cv_shares = (cva$sdev^2 / sum(cva$sdev^2))[variates],
    cv_scores = predict(cva, Y[1, , drop = FALSE] %*% root)[variates]
  )
  if (nlevels(label) < 3) return(result)

  distances <- mean_distances(lapply(rows, function(own) gpa(X[, , own])$mshape))
  tree <- hclust(distances, "average")
  # In 2D the full Procrustes mean is an eigenvector, which is quick enough to find anew in every resample.
  Z <- t(apply(X, 3, function(x) realtocomplex(scale(x, scale = FALSE)) / centroid.size(x)))
  mean_of <- function(own) complextoreal(eigen(t(Z[own, ]) %*% Conj(Z[own, ]))$vectors[, 1])
  support <- function(draw) {
    found <- replicate(2000, clusters(tree) %in% clusters(hclust(mean_distances(lapply(rows, function(own) mean_of(draw(own)))), "average")))
    as.list(setNames(rowMeans(found), clusters(tree)))
  }
  c(result, list(
    distances = c(distances), heights = tree$height, cophenetic = cor(distances, cophenetic(tree)),
    support = support(function(own) sample(own, replace = TRUE)),
    group_support = support(function(own) unlist(sample(split(own, group[own]), replace = TRUE)))
  ))
}

jsonlite::write_json(
  list(apes = analyses("apes", 2), macaques = analyses("macaques", 3)),
  "r_analyses.json", digits = 10, auto_unbox = TRUE, pretty = TRUE
)
