"""CL-bench for Harbor. The public Python surface is `clbench.adapter.CLBenchAdapter` and this module."""

from .data.errors import CLBenchError

__all__ = ["CLBenchError"]
