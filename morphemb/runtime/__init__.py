"""What every part needs: errors, settings, storage, outputs, progress, threads and workers."""
