"""`doctest.testmod` finds, judges and reports examples as CPython's does."""

from command import CommandTest

MODULE = '''\
"""
>>> print("a\\\\n\\\\nb")
a
<BLANKLINE>
b
>>> list(range(20))  # doctest: +ELLIPSIS, +NORMALIZE_WHITESPACE
[0,   1, ...,
 7, ..., 19]
>>> never_run()  # doctest: +SKIP
>>> # only a comment
>>> 1 < 2
1
"""
import doctest
import functools
from os.path import join

__test__ = {"extra": ">>> 1 + 1\\n3"}


@functools.cache
def half(number):
    """
    >>> for each in 2, 4:
    ...     half(each)
    ...
    1
    2
    >>> _
    2
    >>> half(1)
    Traceback (most recent call last):
      ...
    ValueError: odd
    >>> half(3)  # doctest: +IGNORE_EXCEPTION_DETAIL
    Traceback (most recent call last):
    errors.ValueError: something else
    """
    if number % 2:
        raise ValueError("odd")
    return number // 2


class Box:
    """Each of these is wrong.

    >>> print("a\\\\n\\\\nb", end="")
    >>> x = 1
    1
    """

    @staticmethod
    def make():
        """
        >>> "x" in globals()
        True
        """

    @property
    def size(self):
        """
        >>> Box().size
        """

    def undocumented(self):
        pass


print(doctest.testmod())
'''


class DoctestTest(CommandTest):
    def test_quiet_report(self):
        self.assert_like_cpython(self.write("main.py", MODULE))

    def test_verbose_report(self):
        self.assert_like_cpython(self.write("main.py", MODULE), "-v")

    def test_an_unexpected_exception_fails(self):
        done = self.vjit("-c", "'>>> 1 / 0'; import doctest; print(doctest.testmod())")
        self.assertRegex(done.stdout, r"(?s)Exception raised:.*ZeroDivisionError.*TestResults\(failed=1, attempted=1\)")

    def test_an_unknown_option_says_so(self):
        source = "'>>> 1  # doctest: +ABSENT'; import doctest; doctest.testmod()"
        self.assert_fails(1, "line 1 of the doctest for __main__ has an invalid option: '+ABSENT'", "-c", source)

    def test_as_a_command(self):
        self.write("notes.txt", ">>> 1 + 1\n2\n>>> list(range(9))\n[0, ..., 7]\n")
        self.write("module.py", "def f():\n    '>>> f()'\n")
        self.assert_like_cpython("-m", "doctest", "-v", "-o", "ELLIPSIS", "module.py", "notes.txt", status=1)
