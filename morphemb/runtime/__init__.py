"""What every part needs: errors, settings, storage, progress, threads and workers."""
