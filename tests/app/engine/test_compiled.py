from app.engine.compiled import Count, compiled


def test_a_function_is_compiled_even_with_nowhere_to_keep_it():
    """Numba refuses to cache one with no file, just as it does on a read-only disk."""
    names = {"Count": Count}
    exec("def double(count: Count): return 2 * count", names)
    assert compiled(names["double"])(21) == 42
