# Writes the R files beside it: Rscript make.R
points <- array(as.numeric((1:24)^2), c(4, 2, 3))
named <- points
dimnames(named) <- list(c("nose", "eye", "ear", "chin"), c("X", "Y"), c("a", "b", "Jaraguá"))
named[2, , 3] <- NA
saveRDS(named, "array.rds")
saveRDS(named, "array_plain.rds", compress = FALSE, version = 2)
saveRDS(named, "array_text.rds", ascii = TRUE, compress = FALSE)

study <- list(
  land = named,
  links = matrix(c(1, 2, 2, 4), 2),
  species = factor(c("y", NA, "x")),
  mass = c(b = 2.5, "Jaraguá" = 3, a = 1),
  about = data.frame(ID = c("b", "a", "Jaraguá"), adult = c(TRUE, FALSE, NA), day = as.Date("2020-01-31") + 0:2),
  consensus = points[, , 1]
)
twice <- function(x) 2 * x
save(study, twice, file = "list.rda", compress = "xz")
save(study, file = "list_plain.rda", compress = FALSE)

rotated <- 2 * points
site <- c("n", "s", "s")
save(points, rotated, site, file = "two_arrays.rda", compress = "bzip2")

flat <- t(apply(points, 3, function(one) c(t(one))))
colnames(flat) <- paste0(c("x", "y"), rep(1:4, each = 2))
saveRDS(data.frame(n = 1:3, sex = factor(c("f", "m", "f")), flat, row.names = c("a", "b", "c")), "wide.rds")
saveRDS(unname(flat), "matrix.rds")
saveRDS(data.frame(id = rep(c("a", "b", "c"), each = 4), x = c(points[, 1, ]), y = c(points[, 2, ])), "long.rds")

matrices <- list(a = points[, , 1], b = points[, , 2], c = points[, , 3])
saveRDS(structure(list(coo = matrices, fac = data.frame(site)), class = c("Ldk", "Coo")), "matrices.rds")
matrices$c <- matrices$c[-1, ]
saveRDS(structure(list(coo = matrices, fac = data.frame(site)), class = c("Out", "Coo")), "ragged.rds")
saveRDS(aperm(array(0, c(4, 2, 5)), c(3, 1, 2)), "other_order.rds")
saveRDS(1:2000000000, "huge_sequence.rds")
