"""Asking the processor for memory before a kernel needs it."""

import functools
from typing import Any


class _Prefetch:
    """`prefetch(flat_array, index)` inside a kernel. It is only a hint, so any index is safe."""

    def __call__(self, array: Any, index: Any) -> None:
        pass

    @functools.cached_property
    def _numba_type_(self) -> Any:
        from llvmlite import ir
        from numba import types
        from numba.core import cgutils
        from numba.core.registry import cpu_target
        from numba.extending import intrinsic

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            cells = context.make_array(signature.args[0])(context, builder, arguments[0]).data
            address = builder.bitcast(builder.gep(cells, [arguments[1]]), cgutils.voidptr_t)
            shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
            hint = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], shape)
            builder.call(hint, [address, *map(cgutils.int32_t, (0, 3, 1))])  # read, keep close, data

        def declare(context: Any, array: Any, index: Any) -> Any:
            return types.void(array, types.int64), generate

        self._intrinsic = intrinsic(declare)
        cpu_target.typing_context.refresh()
        return cpu_target.typing_context.resolve_value_type(self._intrinsic)


prefetch = _Prefetch()
