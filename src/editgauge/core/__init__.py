"""What every package needs: errors, digests, safe writes, text, plugins."""
