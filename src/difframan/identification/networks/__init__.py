"""The diagnostic networks of the paper. Only this part of `identification` imports torch."""
