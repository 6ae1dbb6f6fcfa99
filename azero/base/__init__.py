"""What every package needs: errors, settings, seeds, files and the kernel decorator."""
