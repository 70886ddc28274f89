"""Calling a step through its address, so that several kernels share one compiled copy of it.

Numba would link the step into each kernel that names it, and optimise it again there.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


@intrinsic  # type: ignore[untyped-decorator]
def address_of(typing: Any, step: Any, arguments: Any) -> Any:
    """The address of a step that returns nothing, compiled for the types of a tuple of arguments."""
    compiled = step.dispatcher.get_compile_result(step.get_call_type(typing, tuple(arguments), {}))

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        context.add_linking_libs([compiled.library])
        return builder.ptrtoint(context.declare_function(builder.module, compiled.fndesc), ir.IntType(64))

    return types.int64(step, arguments), generate


@intrinsic  # type: ignore[untyped-decorator]
def call_at(typing: Any, address: Any, arguments: Any) -> Any:
    """Call the step at an address. Nothing checks that the arguments have the types it was compiled for."""
    kinds = tuple(arguments)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = context.call_conv.get_function_type(types.none, kinds)
        function = builder.inttoptr(values[0], kind.as_pointer())
        given = cgutils.unpack_tuple(builder, values[1])
        status, _ = context.call_conv.call_function(builder, function, types.none, kinds, given)
        with cgutils.if_unlikely(builder, status.is_error):
            context.call_conv.return_status_propagate(builder, status)
        return context.get_dummy_value()

    return types.none(address, arguments), generate
