"""N-gram Attention (Trisedya et al. 2019), the model that BED is compared with."""
