"""The language server: diagnostics and fixes, beside terraform-ls."""

from tf_fix.lsp.server import serve

__all__ = ["serve"]
