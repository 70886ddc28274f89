"""256-bit vectors for kernels.

Rows here are too short for LLVM's own vectoriser, whose loops start at 16 or 32 elements. These
operations are LLVM IR, which it maps to the vector instructions of any processor. Vectors
support `+ - * /`. Arrays must be C-contiguous, and positions count through them as if flat.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

DOUBLES = 4  # lanes in a vector of float64
SINGLES = 8  # lanes in a vector of float32
SHORTS = 16  # lanes in a vector of uint16
BYTES = 32
# The CPU features that Numba compiles for: those set by the user, or else the host's.
_FEATURES = vars(config)["CPU_FEATURES"]
_FEATURES = (codegen.get_host_cpu_features() if _FEATURES is None else _FEATURES).split(",")
# Integer products are exact, so their width changes no result. LLVM uses VNNI for them where available.
WIDE = 32 if "+avx512bw" in _FEATURES else 16  # lanes of int16 in a product
SIDE_BY_SIDE = WIDE // 16  # vectors in one register
HAS_VNNI = "+avx512vnni" in _FEATURES

Vector = Any  # in annotations
Vectors = tuple[Vector, ...]

_I16, _I32, _I64 = ir.IntType(16), ir.IntType(32), ir.IntType(64)


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int = 0) -> None:
        self.dtype = dtype
        self.count = count or 256 // dtype.bitwidth
        super().__init__(f"Vector({dtype}, {self.count})")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: _Vector) -> None:
        lane = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(lane, vector.count))


def _operation(result: Callable[..., Any]) -> Callable[[Callable[..., Any]], Any]:
    """Define an operation by its result's type, given the arguments' types, and by the IR it emits.

    The decorated function takes the IR builder and then the arguments: an array arrives as a pointer.
    """

    def define(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            arguments = [
                context.make_array(kind)(context, builder, value).data
                if isinstance(kind, types.Array)
                else value
                for kind, value in zip(signature.args, values, strict=True)
            ]
            value = emit(builder, *arguments)
            return context.get_dummy_value() if signature.return_type == types.none else value

        # Numba reads the number of arguments off the typing function.
        typers = (
            lambda _, a: (result(a)(a), generate),
            lambda _, a, b: (result(a, b)(a, b), generate),
            lambda _, a, b, c: (result(a, b, c)(a, b, c), generate),
        )
        return intrinsic(typers[emit.__code__.co_argcount - 2])

    return define


_same_type = _operation(lambda first, *_: first)
_singles = _operation(lambda *_: _Vector(types.float32))
_scalar = _operation(lambda vector: vector.dtype)
_effect = _operation(lambda *_: types.none)


def _lanes_in(lane: Any) -> int:
    if isinstance(lane, ir.IntType):
        return int(256 // lane.width)
    return DOUBLES if isinstance(lane, ir.DoubleType) else SINGLES


def _address(builder: Any, data: Any, at: Any, kind: Any) -> Any:
    at = builder.zext(at, _I64)
    return builder.bitcast(builder.gep(data, [at], inbounds=True), kind.as_pointer())


def _read(builder: Any, data: Any, at: Any, count: int) -> Any:
    return builder.load(_address(builder, data, at, ir.VectorType(data.type.pointee, count)), align=1)


def _shuffle(builder: Any, vector: Any, lanes: Any) -> Any:
    lanes = list(lanes)
    return builder.shuffle_vector(vector, vector, ir.VectorType(_I32, len(lanes))(lanes))


def _splat(builder: Any, value: Any) -> Any:
    count = _lanes_in(value.type)
    vector = builder.insert_element(ir.VectorType(value.type, count)(ir.Undefined), value, _I32(0))
    return _shuffle(builder, vector, [0] * count)


def _intrinsic(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), arguments)


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    kind = vectors[0].type
    return _intrinsic(builder, f"{name}.v{kind.count}{kind.element.intrinsic_name}", kind, *vectors)


def _less(builder: Any, x: Any, y: Any) -> Any:
    """Vectors of integers are compared as unsigned."""
    is_integer = isinstance(x.type.element, ir.IntType)
    return builder.icmp_unsigned("<", x, y) if is_integer else builder.fcmp_ordered("<", x, y)


def _minimum(builder: Any, x: Any, y: Any) -> Any:
    return builder.select(_less(builder, x, y), x, y)


def _maximum(builder: Any, x: Any, y: Any) -> Any:
    return builder.select(_less(builder, y, x), x, y)


def _halve(builder: Any, vector: Any, combine: Callable[[Any, Any, Any], Any], lanes: int) -> Any:
    while (count := vector.type.count) > lanes:
        low, high = (_shuffle(builder, vector, range(at, at + count // 2)) for at in (0, count // 2))
        vector = combine(builder, low, high)
    return vector


def _reduce(builder: Any, vector: Any, combine: Callable[[Any, Any, Any], Any]) -> Any:
    return builder.extract_element(_halve(builder, vector, combine, 1), _I32(0))


splat = _operation(_Vector)(_splat)
minimum = _same_type(_minimum)  # both give the second argument where either is NaN
maximum = _same_type(_maximum)
least = _scalar(lambda builder, vector: _reduce(builder, vector, _minimum))
greatest = _scalar(lambda builder, vector: _reduce(builder, vector, _maximum))
total = _scalar(lambda builder, vector: _reduce(builder, vector, ir.IRBuilder.fadd))
sqrt = _same_type(lambda builder, vector: _call(builder, "sqrt", vector))
add_saturated = _same_type(lambda builder, x, y: _call(builder, "uadd.sat", x, y))
subtract_saturated = _same_type(lambda builder, x, y: _call(builder, "usub.sat", x, y))
multiply_add = _same_type(lambda builder, x, y, z: _call(builder, "fmuladd", x, y, z))


@_operation(lambda array, at: _Vector(array.dtype))
def load(builder: Any, data: Any, at: Any) -> Any:
    return _read(builder, data, at, _lanes_in(data.type.pointee))


@_effect
def store(builder: Any, data: Any, at: Any, vector: Any) -> None:
    builder.store(vector, _address(builder, data, at, vector.type), align=1)


@_operation(lambda *_: _Vector(types.float64))
def load_singles(builder: Any, data: Any, at: Any) -> Any:
    """Read four float32 as float64."""
    return builder.fpext(_read(builder, data, at, DOUBLES), ir.VectorType(ir.DoubleType(), DOUBLES))


@_singles
def load_uint16(builder: Any, data: Any, at: Any) -> Any:
    """Read eight uint16 as float32."""
    return builder.uitofp(_read(builder, data, at, SINGLES), ir.VectorType(ir.FloatType(), SINGLES))


@_singles
def load_int16(builder: Any, data: Any, at: Any) -> Any:
    """Read eight int16 as float32."""
    return builder.sitofp(_read(builder, data, at, SINGLES), ir.VectorType(ir.FloatType(), SINGLES))


@_operation(lambda vector: types.UniTuple(types.float32, 2))
def totals_by_twos(builder: Any, vector: Any) -> Any:
    """The total of lanes 0, 1, 4 and 5 of float32, and that of the others."""
    parts = (_shuffle(builder, vector, [at, at + 1, at + 4, at + 5]) for at in (0, 2))
    return cgutils.pack_array(builder, [_reduce(builder, part, ir.IRBuilder.fadd) for part in parts])


@_effect
def store_whole(builder: Any, data: Any, at: Any, vector: Any) -> None:
    """Write eight float32 to an array of integers that can hold them, rounded toward 0."""
    whole = builder.fptosi(vector, ir.VectorType(_I32, SINGLES))
    small = builder.trunc(whole, ir.VectorType(data.type.pointee, SINGLES))
    builder.store(small, _address(builder, data, at, small.type), align=1)


@_operation(lambda *_: _Vector(types.uint8))
def interleave_bytes(builder: Any, vectors: Any) -> Any:
    """Truncate four vectors of float32 in [0, 255] to bytes: lane 0 of all four, then lane 1, and so on."""
    whole = ir.VectorType(_I32, SINGLES)
    packed = whole(0)
    for at, vector in enumerate(cgutils.unpack_tuple(builder, vectors)):
        packed = builder.or_(packed, builder.shl(builder.fptosi(vector, whole), whole(8 * at)))
    return builder.bitcast(packed, ir.VectorType(ir.IntType(8), BYTES))


@_operation(lambda *_: _Vector(types.uint8, 4))
def load_4_bytes(builder: Any, data: Any, at: Any) -> Any:
    return builder.load(_address(builder, data, at, ir.VectorType(ir.IntType(8), 4)), align=1)


rint = _same_type(lambda builder, vector: _call(builder, "rint", vector))


@_operation(lambda *_: types.int64)
def below(builder: Any, vector: Any, limit: Any) -> Any:
    """One bit for each lane, set where it is less than the limit's."""
    return builder.zext(builder.bitcast(_less(builder, vector, limit), ir.IntType(vector.type.count)), _I64)


@_operation(lambda bits: types.int64)
def count_bits(builder: Any, bits: Any) -> Any:
    return builder.ctpop(bits)


@_operation(lambda vector: types.uint16)
def least_short(builder: Any, vector: Any) -> Any:
    return _intrinsic(builder, "vector.reduce.umin.v16i16", vector.type.element, vector)


@_same_type
def multiply_high(builder: Any, x: Any, y: Any) -> Any:
    """The upper halves of the products of uint16."""
    wide = ir.VectorType(_I32, x.type.count)
    return builder.trunc(
        builder.lshr(builder.mul(builder.zext(x, wide), builder.zext(y, wide)), wide(16)), x.type
    )


@_same_type
def square_high_bytes(builder: Any, vector: Any) -> Any:
    high = builder.lshr(vector, vector.type(8))
    return builder.mul(high, high)


@_operation(lambda vector: _Vector(vector.dtype, 2 * vector.count))
def doubled(builder: Any, vector: Any) -> Any:
    """Concatenate a vector with itself. With 256-bit registers, LLVM works on the result in halves."""
    return _shuffle(builder, vector, 2 * list(range(vector.type.count)))


@_operation(lambda vectors: _Vector(vectors.dtype.dtype, vectors.dtype.count * SIDE_BY_SIDE))
def joined(builder: Any, vectors: Any) -> Any:
    """Concatenate two vectors if a register holds both, or else return the first.

    Each half is summed separately, so results do not depend on the register width.
    """
    low, high = cgutils.unpack_tuple(builder, vectors)
    count = low.type.count * SIDE_BY_SIDE
    return builder.shuffle_vector(low, high, ir.VectorType(_I32, count)(list(range(count))))


@_operation(lambda vector: types.UniTuple(vector.dtype, 2))
def joined_totals(builder: Any, vector: Any) -> Any:
    """The `total` of the first vector that was joined, and that of the last."""
    size = vector.type.count // SIDE_BY_SIDE
    parts = (_shuffle(builder, vector, range(at, at + size)) for at in (0, vector.type.count - size))
    return cgutils.pack_array(builder, [_reduce(builder, part, ir.IRBuilder.fadd) for part in parts])


@_same_type
def pair_high_bytes(builder: Any, first: Any, second: Any) -> Any:
    """The upper halves of two vectors of uint16 as pairs of bytes, which `load_high_bytes` reads."""
    return builder.or_(builder.lshr(first, first.type(8)), builder.and_(second, second.type(0xFF00)))


@_operation(lambda *_: types.UniTuple(_Vector(types.uint16, 2 * SHORTS), 2))
def load_high_bytes(builder: Any, data: Any, at: Any) -> Any:
    """Read 32 pairs of bytes as the upper halves of uint16: the first of each pair, then the second."""
    pairs = builder.load(_address(builder, data, at, ir.VectorType(_I16, BYTES)), align=1)
    return _high_bytes(builder, pairs)


@_operation(lambda *_: types.UniTuple(_Vector(types.uint16), 2))
def look_up_pairs(builder: Any, table: Any, numbers: Any, at: Any) -> Any:
    """As `load_high_bytes`, for the 16 pairs of bytes that `numbers[at:]` index.

    Scalar loads are faster here than a gather instruction.
    """
    pairs = ir.VectorType(_I16, SHORTS)(ir.Undefined)
    table = builder.bitcast(table, _I16.as_pointer())
    for lane in range(SHORTS):
        number = builder.load(builder.gep(numbers, [builder.add(at, at.type(lane))]))
        pair = builder.load(_address(builder, table, number, _I16))
        pairs = builder.insert_element(pairs, pair, _I32(lane))
    return _high_bytes(builder, pairs)


def _high_bytes(builder: Any, pairs: Any) -> Any:
    halves = builder.shl(pairs, pairs.type(8)), builder.and_(pairs, pairs.type(0xFF00))
    return cgutils.pack_array(builder, halves)


@_same_type
def first_lanes(builder: Any, vector: Any, count: Any) -> Any:
    """Keep the first `count` lanes of uint16, and zero the others."""
    is_kept = _less(builder, vector.type(list(range(SHORTS))), _splat(builder, builder.trunc(count, _I16)))
    return builder.select(is_kept, vector, vector.type(0))


@_operation(lambda vector: types.int64)
def total_short(builder: Any, vector: Any) -> Any:
    wide = builder.zext(vector, ir.VectorType(_I32, SHORTS))
    return builder.zext(_reduce(builder, wide, ir.IRBuilder.add), _I64)


@_effect
def transpose(builder: Any, source: Any, target: Any, stride: Any) -> None:
    """Transpose a 16 × 16 block of uint16. Rows are 32 apart in `source`, and `stride` apart in `target`."""

    def mix(x: Any, y: Any, lanes: list[int]) -> Any:
        return builder.shuffle_vector(x, y, ir.VectorType(_I32, SHORTS)(lanes))

    # Three rounds of interleaving transpose each 8 × 8 quarter, within 128 bits, where shuffles are cheap.
    low = [half + lane + side for half in (0, 8) for lane in range(4) for side in (0, SHORTS)]
    halves = []
    for first in (0, 8):
        rows = [_read(builder, source, _I64((first + row) * 2 * SHORTS), SHORTS) for row in range(8)]
        for _ in range(3):
            rows = [mix(rows[i], rows[i + 4], [at + up for at in low]) for i in range(4) for up in (0, 4)]
        halves.append(rows)
    for column in range(SHORTS):
        half, place = divmod(column, 8)
        lanes = [8 * half + lane + side for side in (0, SHORTS) for lane in range(8)]
        row = mix(halves[0][place], halves[1][place], lanes)
        builder.store(row, _address(builder, target, builder.mul(stride, _I64(column)), row.type), align=1)


@_same_type
def tag(builder: Any, vector: Any, first: Any) -> Any:
    """Overwrite the low 32 bits of each float64 with `first`, `first + 1` and so on.

    The minimum of tagged values then carries its own index, at the price of a relative error of 2⁻²⁰.
    """
    words = ir.VectorType(_I32, 2 * DOUBLES)
    tags = builder.add(_splat(builder, builder.trunc(first, _I32)), words([0, 0, 1, 1, 2, 2, 3, 3]))
    blend = words([8, 1, 10, 3, 12, 5, 14, 7])
    return builder.bitcast(builder.shuffle_vector(builder.bitcast(vector, words), tags, blend), vector.type)


@_operation(lambda value: types.uint32)
def tag_of(builder: Any, value: Any) -> Any:
    return builder.trunc(builder.bitcast(value, _I64), _I32)


@_same_type
def rough_exp2(builder: Any, vector: Any) -> Any:
    """2ˣ to within 6%, for float32 from -126 to 127: x is written straight into the exponent."""
    bits = builder.fmul(builder.fadd(vector, vector.type(127.0)), vector.type(2.0**23))
    return builder.bitcast(builder.fptosi(bits, ir.VectorType(_I32, SINGLES)), vector.type)


@_same_type
def rough_log2(builder: Any, vector: Any) -> Any:
    """The inverse of `rough_exp2`."""
    bits = builder.sitofp(builder.bitcast(vector, ir.VectorType(_I32, SINGLES)), vector.type)
    return builder.fsub(builder.fmul(bits, vector.type(2.0**-23)), vector.type(127.0))


@_operation(lambda *_: _Vector(types.int16, WIDE))
def load_wide(builder: Any, data: Any, at: Any) -> Any:
    """Read `WIDE` of int8 or int16, as int16."""
    return builder.sext(_read(builder, data, at, WIDE), ir.VectorType(_I16, WIDE))


@_operation(lambda x, y: _Vector(types.int32, WIDE // 2))
def pair_products(builder: Any, x: Any, y: Any) -> Any:
    """Multiply two wide vectors lane by lane, and add adjacent pairs of the products."""
    wide = ir.VectorType(_I32, WIDE)
    products = builder.mul(builder.sext(x, wide), builder.sext(y, wide))
    return _pair_sums(builder, products)


def _pair_sums(builder: Any, vector: Any) -> Any:
    return builder.add(*(_shuffle(builder, vector, range(start, vector.type.count, 2)) for start in (0, 1)))


@_operation(lambda *_: _Vector(types.int16))
def byte_products(builder: Any, data: Any, at: Any, signed: Any) -> Any:
    """Multiply four unsigned bytes by each group of four signed ones; add adjacent pairs (`vpmaddubsw`)."""
    four = builder.load(_address(builder, data, at, _I32), align=1)
    unsigned = builder.bitcast(_splat(builder, four), signed.type)
    wide = ir.VectorType(_I32, SHORTS)
    if "+avx2" in _FEATURES:  # some versions of LLVM would not find the instruction in the steps below
        return _intrinsic(builder, "x86.avx2.pmadd.ub.sw", ir.VectorType(_I16, SHORTS), unsigned, signed)
    products = []
    for start in (0, 1):
        left, right = (_shuffle(builder, each, range(start, BYTES, 2)) for each in (unsigned, signed))
        products.append(builder.mul(builder.zext(left, wide), builder.sext(right, wide)))
    raised = _call(builder, "smax", builder.add(*products), wide(-32768))
    return builder.trunc(_call(builder, "smin", raised, wide(32767)), ir.VectorType(_I16, SHORTS))


@_operation(lambda *_: _Vector(types.int32, 16))
def load_64_bytes(builder: Any, data: Any, at: Any) -> Any:
    return builder.bitcast(_read(builder, data, at, 64), ir.VectorType(_I32, 16))


@_operation(lambda *_: _Vector(types.int32, 16))
def repeat_8_bytes(builder: Any, data: Any, at: Any) -> Any:
    eight = builder.load(_address(builder, data, at, ir.VectorType(_I64, 1)), align=1)
    return builder.bitcast(_shuffle(builder, eight, [0] * 8), ir.VectorType(_I32, 16))


@_same_type
def add_byte_products(builder: Any, sums: Any, unsigned: Any, signed: Any) -> Any:
    """Add the products of each lane's four pairs of bytes to it. Only for processors with `HAS_VNNI`."""
    return _intrinsic(builder, "x86.avx512.vpdpbusd.512", sums.type, sums, unsigned, signed)


@_operation(lambda vector: _Vector(types.int32))
def pair_sums(builder: Any, vector: Any) -> Any:
    """Add adjacent pairs of 16 integers, giving eight int32."""
    return _pair_sums(builder, builder.sext(vector, ir.VectorType(_I32, SHORTS)))


@_singles
def to_singles(builder: Any, vector: Any) -> Any:
    return builder.sitofp(vector, ir.VectorType(ir.FloatType(), SINGLES))


@_singles
def totals(builder: Any, vectors: Any) -> Any:
    """The total of each of eight vectors of int32."""

    def add_pairs(x: Any, y: Any) -> Any:  # within each 128 bits, where shuffles are cheap
        count = x.type.count
        even = [at + side + lane for at in range(0, count, 4) for side in (0, count) for lane in (0, 2)]
        masks = (ir.VectorType(_I32, count)([lane + odd for lane in even]) for odd in (0, 1))
        return builder.add(*(builder.shuffle_vector(x, y, mask) for mask in masks))

    parts = cgutils.unpack_tuple(builder, vectors)
    for _ in range(2):
        parts = list(map(add_pairs, parts[::2], parts[1::2]))
    low, high = (_halve(builder, part, ir.IRBuilder.add, 4) for part in parts)
    both = builder.shuffle_vector(low, high, ir.VectorType(_I32, SINGLES)(list(range(SINGLES))))
    return builder.sitofp(both, ir.VectorType(ir.FloatType(), SINGLES))


@_singles
def narrow(builder: Any, low: Any, high: Any) -> Any:
    """Two vectors of float64 as one of float32."""
    both = builder.shuffle_vector(low, high, ir.VectorType(_I32, SINGLES)(list(range(SINGLES))))
    return builder.fptrunc(both, ir.VectorType(ir.FloatType(), SINGLES))


@_effect
def prefetch(builder: Any, data: Any, at: Any) -> None:
    """Start to bring an element into the cache. It may lie past the array's end."""
    address = builder.bitcast(builder.gep(data, [at]), cgutils.voidptr_t)
    _intrinsic(builder, "prefetch.p0", ir.VoidType(), address, _I32(0), _I32(3), _I32(1))  # read, keep, data


@_operation(lambda flag: types.boolean)
def is_set(builder: Any, data: Any) -> Any:
    """Read a byte that another thread may write, in a way that no loop can cache."""
    return builder.icmp_unsigned("!=", builder.load_atomic(data, "monotonic", 1), ir.IntType(8)(0))


def _define_arithmetic(symbol: Any, instruction: str) -> None:
    type_callable(symbol)(lambda _: lambda x, y: x if isinstance(x, _Vector) and x == y else None)

    @lower_builtin(symbol, _Vector, _Vector)  # type: ignore[untyped-decorator]
    def emit(context: Any, builder: Any, signature: Any, pair: Any) -> Any:
        is_integer = isinstance(signature.return_type.dtype, types.Integer)
        return getattr(builder, instruction.removeprefix("f") if is_integer else instruction)(*pair)


_define_arithmetic(operator.add, "fadd")
_define_arithmetic(operator.sub, "fsub")
_define_arithmetic(operator.mul, "fmul")
_define_arithmetic(operator.truediv, "fdiv")
