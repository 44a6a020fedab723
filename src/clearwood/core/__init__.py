"""What every part needs: errors, settings, kernels, threads and small shared maths."""
