"""Shader values. A scalar is a NumPy scalar if it is uniform, and otherwise an array with a lane for each pixel."""

import inspect
import operator
from collections.abc import Callable, Iterable, Iterator
from itertools import product
from typing import Any

import numpy as np

from .shapes import _get_shape, _is_array_like, _is_list_of_values, _split_arguments, _split_value, _stack_number_lists

_Value = Any
_Function = Callable[..., Any]
_ARITHMETIC = {"add": "add", "sub": "subtract", "mul": "multiply", "truediv": "divide", "floordiv": "floor_divide"}
_ARITHMETIC |= {"mod": "remainder", "lshift": "left_shift", "rshift": "right_shift"}
_ARITHMETIC |= {"and": "bitwise_and", "or": "bitwise_or", "xor": "bitwise_xor"}
_COMPARISONS = {"lt": "less", "le": "less_equal", "gt": "greater", "ge": "greater_equal"}
_COMPARISONS |= {"eq": "equal", "ne": "not_equal"}
_UNARY_OPERATORS = {"neg": "negative", "abs": "absolute", "invert": "invert"}

_get_item = list.__getitem__
_INDEX_TYPES = {int, np.int32, np.uint32}
_FLOAT32 = np.dtype(np.float32)
inf, nan = np.float32("inf"), np.float32("nan")
# Multiplying by these makes a NumPy scalar four times as fast as its constructor does.
_ONE, _INT_ONE, _UINT_ONE = np.float32(1.0), np.int32(1), np.uint32(1)
_Float32 = np.float32


class _State:
    """The execution state of the current program."""

    engine: Any = None
    memory: Any = None
    region: Any = None
    is_running = False
    profile: dict[str, float] | None = None


_state = _State()


class _LaneArray:
    """Replaces a NumPy array in the other engines. Operators and ufuncs are dispatched to `apply`."""

    dtype: Any
    ndim = 1

    def apply(self, name: str, *operands: _Value) -> _Value:
        raise NotImplementedError

    def __array_ufunc__(self, ufunc: Any, _method: str, *operands: _Value) -> _Value:
        return self.apply(ufunc.__name__, *operands)


def _add_lane_operator(name: str, ufunc: str) -> None:
    def forward(a: _LaneArray, *b: _Value) -> _Value:
        return NotImplemented if b and isinstance(b[0], list) else a.apply(ufunc, a, *b)

    setattr(_LaneArray, f"__{name}__", forward)
    if name in _ARITHMETIC:
        setattr(_LaneArray, f"__r{name}__", lambda b, a: b.apply(ufunc, a, b))


def _is_varying(value: _Value) -> bool:
    return getattr(value, "ndim", 0) > 0


def _convert(value: _Value, dtype: Any) -> _Value:
    if not hasattr(value, "astype"):
        value = _state.engine.import_value(value)
    return value if value.dtype == dtype else value.astype(dtype)


def _convert_to_float(value: _Value) -> float:
    """A uniform scalar as a Python number, without its gradient."""
    return float(_state.engine.to_numpy(_state.engine.export_value(value)))


def f32(value: _Value = 0.0) -> _Value:
    kind = type(value)
    if kind is float or kind is int:
        return _ONE * value
    if kind is _Float32 or (kind is np.ndarray and value.dtype is _FLOAT32 and value.ndim):
        return value
    return _ONE * int(value) if kind is np.int32 or kind is np.uint32 or kind is np.bool_ else _convert(value, _Float32)


def i32(value: _Value = 0) -> _Value:
    kind = type(value)
    if kind is _Float32 and -2e9 < value < 2e9:
        return _INT_ONE * int(value)
    if kind is int or kind is np.uint32:
        return _INT_ONE * ((int(value) + 2**31) % 2**32 - 2**31)
    return value if kind is np.int32 else _convert(value, np.int32)


def u32(value: _Value = 0) -> _Value:
    if type(value) is int or type(value) is np.int32:
        return _UINT_ONE * (int(value) % 2**32)
    if type(value) is float or getattr(value, "dtype", None) == np.float32:
        value = np.fmin(np.fmax(f32(value), 0.0), 4294967040.0)
    return _convert(value, np.uint32)


def boolean(value: _Value = False) -> _Value:
    return np.bool_(value) if type(value) is bool else _convert(value, np.bool_)


_LITERALS: dict[type, _Function] = {float: _ONE.__mul__, int: i32, bool: np.bool_}
_SCALAR_CLASSES = {np.float32, np.int32, np.uint32, np.bool_, np.ndarray}


def _promote_literal(value: _Value) -> _Value:
    """Converts a Python number, which is 64-bit or unbounded, to a 32-bit NumPy scalar."""
    return _LITERALS[type(value)](value) if type(value) in _LITERALS else value


def copy(value: _Value) -> _Value:
    """Composites have value semantics in GLSL. Lane arrays are never modified in place, so they are shared."""
    kind = type(value)
    if kind in _SCALAR_CLASSES:
        return value
    if kind is _Vector:
        return _Vector(value)
    if isinstance(value, _Composite):
        return value._create_like(map(copy, value))
    return tuple(map(copy, value)) if kind is tuple else _promote_literal(value)


def _flatten(values: Iterable[_Value]) -> list[_Value]:
    """Returns every scalar in `values`, depth first."""
    flattened: list[_Value] = []
    for value in values:
        if type(value) is _Vector:
            flattened.extend(value)
        elif isinstance(value, (list, tuple)):
            flattened += _flatten(value)
        else:
            flattened.append(_promote_literal(value))
    return flattened


def _unflatten(template: _Value, scalars: Iterator[_Value]) -> _Value:
    """Builds a value with the structure of `template` from the next items of `scalars`."""
    if not isinstance(template, (list, tuple)):
        return next(scalars)
    parts = [_unflatten(part, scalars) for part in template]
    return template._create_like(parts) if isinstance(template, _Composite) else tuple(parts)


def where(condition: _Value, then: _Value, otherwise: _Value) -> _Value:
    """`condition ? then : otherwise` for each pixel, with both sides already computed."""
    if type(condition) is _Vector:
        return _Vector(map(where, condition, then, otherwise))
    if not _is_varying(condition):
        return copy(then if condition else otherwise)
    select = _state.engine.create_selector(condition)
    if isinstance(select, bool):
        return copy(then if select else otherwise)

    def select_value(a: _Value, b: _Value) -> _Value:
        return a._create_like(map(select_value, a, b)) if isinstance(a, _Composite) else a if a is b else select(a, b)

    return select_value(_promote_literal(then), _promote_literal(otherwise))


class _Composite(list[Any]):
    """A vector, matrix, array or struct. An index may differ per pixel, and is clamped."""

    __array_ufunc__ = None
    __slots__ = ()

    def _create_like(self, parts: Iterable[_Value]) -> "_Composite":
        new = list.__new__(type(self))
        list.extend(new, parts)
        return new

    def _clamp_index(self, index: _Value) -> int:
        last = len(self) - 1
        return 0 if index < 0 else last if index > last else operator.index(index)

    def __getitem__(self, index: _Value) -> _Value:
        if type(index) in _INDEX_TYPES and 0 <= index < len(self):
            return _get_item(self, index)
        return (
            _state.engine.load_element(self, index) if _is_varying(index) else _get_item(self, self._clamp_index(index))
        )

    def __setitem__(self, index: _Value, value: _Value) -> None:
        if _is_varying(index):
            _state.engine.store_element(self, index, value)
        else:
            list.__setitem__(self, self._clamp_index(index), copy(value))


class _NumericComposite(_Composite):
    """Operators apply componentwise, and a scalar operand is broadcast."""

    __slots__ = ()

    def __matmul__(self, right: _Value) -> _Value:
        if type(self) is _Vector:
            if len(self) == 2 == len(right):
                (x, y), ((a, b), (c, d)) = self, right
                return _Vector((x * a + y * b, x * c + y * d))
            return _Vector([_dot(self, column) for column in right])
        if type(right) is _Matrix:
            return _Matrix([self @ column for column in right])
        return _Vector([_dot(row, right) for row in zip(*self, strict=True)])


class _Vector(_NumericComposite):
    __slots__ = ()


class _Matrix(_NumericComposite):
    __slots__ = ()


def _dot(a: _Value, b: _Value) -> _Value:
    if len(a) == 3:
        (ax, ay, az), (bx, by, bz) = a, b
        total = ax * bx
        total += ay * by
        total += az * bz
        return total
    products = map(operator.mul, a, b)
    total = next(products)
    for term in products:
        total += term
    return total


def _add_vector_operator(name: str) -> None:
    """Widths 2 and 3 are unrolled, because the loop would cost as much as the arithmetic."""
    operate = getattr(operator, f"__{name}__")

    def forward(a: _Value, b: _Value) -> _Value:
        kind, width = type(a), len(a)
        if width == 3:
            ax, ay, az = a
            if type(b) is not kind:
                return kind((operate(ax, b), operate(ay, b), operate(az, b)))
            bx, by, bz = b
            return kind((operate(ax, bx), operate(ay, by), operate(az, bz)))
        if width == 2:
            ax, ay = a
            bx, by = b if type(b) is kind else (b, b)
            return kind((operate(ax, bx), operate(ay, by)))
        return kind(map(operate, a, b if type(b) is kind else (b, b, b, b)))

    setattr(
        _NumericComposite, f"__{name}__", (lambda a: type(a)(map(operate, a))) if name in _UNARY_OPERATORS else forward
    )
    if name in _ARITHMETIC:
        setattr(_NumericComposite, f"__i{name}__", forward)
        setattr(_NumericComposite, f"__r{name}__", lambda b, a: type(b)(map(operate, (a, a, a, a), b)))


def _create_accessor(*indices: int) -> property:
    """Reads and writes one field or component, or several as a vector."""
    set_item, first, last = list.__setitem__, indices[0], indices[-1]

    def store_one(self: _Composite, value: _Value) -> None:
        set_item(self, first, value if type(value) in _SCALAR_CLASSES else copy(value))

    def store_two(self: _Vector, value: _Vector) -> None:
        a, b = value
        set_item(self, first, a)
        set_item(self, last, b)

    def store(self: _Vector, value: _Vector) -> None:
        for index, part in zip(indices, list(value), strict=True):
            set_item(self, index, part)

    if len(indices) == 1:
        return property(lambda self: _get_item(self, first), store_one)
    if len(indices) == 2:
        return property(lambda self: _Vector((_get_item(self, first), _get_item(self, last))), store_two)
    get_components = operator.itemgetter(*indices)
    return property(lambda self: _Vector(get_components(self.copy())), store)


def _add_operators() -> None:
    for name, ufunc in (_ARITHMETIC | _COMPARISONS | _UNARY_OPERATORS).items():
        _add_lane_operator(name, ufunc)
        _add_vector_operator(name)
    for width in range(1, 5):
        for indices in product(range(4), repeat=width):
            accessor = _create_accessor(*indices)
            for letters in ("xyzw", "rgba"):
                setattr(_Vector, "".join(letters[index] for index in indices), accessor)


_add_operators()


def _create_vector_constructor(scalar: _Function, width: int) -> _Function:
    scalar_class, dtype = type(scalar()), scalar().dtype
    literals = (float, int) if scalar is f32 else ()

    def construct(*parts: _Value) -> _Vector:
        flat: list[_Value] = []
        for part in parts:
            kind = type(part)
            if kind is scalar_class:
                flat.append(part)
            elif kind in literals:
                flat.append(_ONE * part)
            elif kind is _Vector and _get_item(part, 0).dtype is dtype:
                flat.extend(part)
            elif not _state.is_running and _is_array_like(part):
                arguments = [
                    _state.engine.export_value(item) if isinstance(item, _LaneArray) else item for item in parts
                ]
                return _Vector(map(scalar, _split_arguments(arguments, width)))
            elif isinstance(part, (list, tuple)):
                flat.extend(map(scalar, _flatten(part) if kind is _Matrix else part))
            else:
                flat.append(scalar(part))
        count = len(flat)
        if count == width:
            return _Vector(flat)
        if 1 < count < width:
            raise ValueError(f"this vector needs {width} components, but got {count}")
        return _Vector(flat[:width] if count > 1 else (flat or [scalar()]) * width)

    return construct


def _create_matrix_constructor(columns: int, rows: int) -> _Function:
    entries, starts = _create_vector_constructor(f32, columns * rows), range(0, columns * rows, rows)
    column_type = _create_vector_constructor(f32, rows)

    def construct(*parts: _Value) -> _Matrix:
        if len(parts) == 1 and not _state.is_running and _is_array_like(parts[0]):
            source = _stack_number_lists(parts[0])
            length = len(source) if isinstance(source, (list, tuple)) else source.shape[-1]
            if length != columns * rows or _is_list_of_values(source, (columns, rows)):
                return _Matrix([_convert_argument(column_type, item) for item in _split_value(source, (columns, rows))])
            parts = tuple(_split_value(source, (length,)))
        if len(parts) > 1 or (parts and type(parts[0]) in (_Vector, list, tuple)):
            flat = entries(*parts).copy()
            return _Matrix([_Vector(flat[start : start + rows]) for start in starts])
        source, diagonal = (parts[0], 1.0) if parts and type(parts[0]) is _Matrix else ([], f32(*parts))
        return construct(
            *(
                source[c][r] if c < len(source) and r < len(source[c]) else diagonal if c == r else 0.0
                for c, r in product(range(columns), range(rows))
            )
        )

    return construct


vec2, vec3, vec4 = (_create_vector_constructor(f32, width) for width in (2, 3, 4))
ivec2, ivec3, ivec4 = (_create_vector_constructor(i32, width) for width in (2, 3, 4))
uvec2, uvec3, uvec4 = (_create_vector_constructor(u32, width) for width in (2, 3, 4))
bvec2, bvec3, bvec4 = (_create_vector_constructor(boolean, width) for width in (2, 3, 4))
mat2, mat2x3, mat2x4 = (_create_matrix_constructor(2, rows) for rows in (2, 3, 4))
mat3x2, mat3, mat3x4 = (_create_matrix_constructor(3, rows) for rows in (2, 3, 4))
mat4x2, mat4x3, mat4 = (_create_matrix_constructor(4, rows) for rows in (2, 3, 4))


def _convert_argument(kind: Any, supplied: _Value) -> _Value:
    """A caller's value as the type whose constructor is `kind`. Unlike a constructor, it never drops components."""
    if isinstance(kind, type):
        if hasattr(kind, "_is_handle"):
            return supplied
        if type(supplied) not in (kind, list, tuple):
            raise ValueError(f"expected a {kind.__name__}, or a tuple of its fields")
        return kind(*supplied)
    if not isinstance(supplied, _Composite):
        return kind(supplied)
    zero = kind()
    expected_shape = _get_shape(zero)
    if not isinstance(supplied, type(zero)) or _get_shape(supplied)[: len(expected_shape)] != expected_shape:
        raise ValueError(f"expected a value of shape {expected_shape}, but got one of shape {_get_shape(supplied)}")
    return copy(supplied) if isinstance(supplied, Array) else kind(supplied)


class Array(_Composite):
    """`Array[f32, 2](0.1, 0.2)` is GLSL's `float[2](0.1, 0.2)`. As for every type, no arguments give zero."""

    def __class_getitem__(cls, parameters: Any) -> Any:
        element, length = parameters

        def construct(*items: _Value) -> Array:
            if len(items) == 0:
                return cls(element() for _ in range(length))
            if not _state.is_running:
                return cls(_convert_items(items, element, length, is_constant=cls is not Array))
            if len(items) != length:
                raise ValueError(f"an array of length {length} is initialized with {len(items)} elements")
            return cls(copy(item) if isinstance(item, _Composite) else element(item) for item in items)

        return construct


def _convert_items(items: Any, element: Any, length: int, is_constant: bool) -> list[_Value]:
    """The arguments of an array's constructor outside a running shader. A constant shares its items."""
    if len(items) == 1 and (length > 1 or _is_array_like(items[0])):
        is_split = isinstance(items[0], Array) or (isinstance(element, type) and isinstance(items[0], (list, tuple)))
        items = items[0] if is_split else _split_value(items[0], (length, *_get_shape(element())))
    if len(items) != length:
        raise ValueError(f"expected {length} elements, but got {len(items)}")
    return [
        item if is_constant and isinstance(item, _Composite) else _convert_argument(element, item) for item in items
    ]


class Table(Array):
    """A constant array, which caches its columns for dynamic indexing."""

    _columns: list[_Value] | None = None

    def _create_like(self, parts: Iterable[_Value]) -> Array:
        return Array(parts)

    def __getitem__(self, index: _Value) -> _Value:
        if type(index) in _INDEX_TYPES and 0 <= index < len(self):
            return _get_item(self, index)
        if _is_varying(index) and self._columns is None:
            columns = list(zip(*(_flatten([item]) for item in self), strict=True))
            is_uniform = not [scalar for scalar in _flatten(columns) if not isinstance(scalar, np.generic)]
            self._columns = [np.array(column) for column in columns] if is_uniform else []
        if not (_is_varying(index) and self._columns):
            return super().__getitem__(index)
        return _unflatten(self[0], (_state.engine.gather(column, index) for column in self._columns))


class Struct(_Composite):
    """A subclass lists its fields as annotations."""

    _types: list[_Function]

    def __init_subclass__(cls) -> None:
        fields = inspect.get_annotations(cls)
        cls._types = list(fields.values())
        for index, name in enumerate(fields):
            setattr(cls, name, _create_accessor(index))

    def __init__(self, *fields: _Value) -> None:
        if fields and not _state.is_running and not hasattr(self, "_is_handle"):
            if len(fields) != len(self._types):
                raise ValueError(f"{type(self).__name__} has {len(self._types)} fields, but got {len(fields)}")
            super().__init__(map(_convert_argument, self._types, fields))
            return
        super().__init__(map(copy, fields) if fields else (zero() for zero in self._types))
