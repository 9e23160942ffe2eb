"""Finds and rewrites the Terraform for_each and count that cannot be determined until apply.

Only the names in `__all__` are public.
"""

from tf_fix.version import VERSION as __version__

__all__ = ["Change", "Finding", "Fix", "Result", "__version__", "check", "fix"]

# The command imports this package on every save, so nothing else is loaded until it is used.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from tf_fix.findings import Change, Finding, Fix, Result
    from tf_fix.pipeline.api import check, fix
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        home = "tf_fix.findings" if name[0].isupper() else "tf_fix.pipeline.api"
        return getattr(import_module(home), name)

    def __dir__():
        return sorted({*globals(), *__all__})
