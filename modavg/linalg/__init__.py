"""Linear algebra, with no statistics: the design, its Gram matrices, least squares and spectra."""
