"""Scoring models: PSNR and SSIM, under the paper's protocol or on pairs."""
