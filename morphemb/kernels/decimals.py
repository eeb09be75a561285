"""Parse rows of plain decimal numbers, which is nearly all the work of reading a text vector file."""

import numpy as np

from morphemb.kernels.compiling import kernel

_ZERO, _NINE, _POINT, _MINUS, _PLUS, _SPACE, _LINE_FEED, _LOWER_E, _UPPER_E = b"09.-+ \neE"
# More digits than this would overflow the mantissa; float32 needs 9.
_MANTISSA_LIMIT = 10**17
_POWERS_OF_TEN = np.array([float(10**power) for power in range(65)])


@kernel()
def parse_rows(text: np.ndarray, rows: np.ndarray) -> bool:
    """Fill `rows` from the bytes of as many lines, each of numbers separated by spaces and ended by a line feed.

    Return False at anything else, which leaves the caller to read or to report it.
    """
    # Every scan below stops at a line feed, so a final one keeps them all in bounds.
    if len(text) == 0 or text[-1] != _LINE_FEED:
        return False
    one = np.uint64(1)  # unsigned positions spare the check for negative indices
    at = np.uint64(0)
    for row in range(rows.shape[0]):
        if at >= len(text):
            return False
        for column in range(rows.shape[1]):
            negative = text[at] == _MINUS
            at += np.uint64(negative)
            mantissa = exponent = 0
            start = at
            while _ZERO <= text[at] <= _NINE:
                if mantissa >= _MANTISSA_LIMIT:
                    return False
                mantissa = mantissa * 10 + (int(text[at]) - _ZERO)
                at += one
            if at == start:
                return False
            if text[at] == _POINT:
                at += one
                while _ZERO <= text[at] <= _NINE:
                    if mantissa < _MANTISSA_LIMIT:
                        mantissa = mantissa * 10 + (int(text[at]) - _ZERO)
                        exponent -= 1
                    at += one
            if text[at] == _LOWER_E or text[at] == _UPPER_E:
                at += one
                sign = -1 if text[at] == _MINUS else 1
                at += np.uint64(text[at] == _MINUS or text[at] == _PLUS)
                written = 0
                start = at
                while _ZERO <= text[at] <= _NINE and written < 1000:
                    written = written * 10 + (int(text[at]) - _ZERO)
                    at += one
                if at == start:
                    return False
                exponent += sign * written
            if abs(exponent) >= len(_POWERS_OF_TEN) or (text[at] != _SPACE and text[at] != _LINE_FEED):
                return False
            value = mantissa / _POWERS_OF_TEN[-exponent] if exponent < 0 else mantissa * _POWERS_OF_TEN[exponent]
            rows[row, column] = value * (1.0 - 2.0 * negative)
            while text[at] == _SPACE:
                at += one
        if text[at] != _LINE_FEED:
            return False
        at += one
    return bool(at == len(text))
