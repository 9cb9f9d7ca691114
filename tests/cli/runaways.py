"""Short scripts that never end or never stop growing, each in another way."""

SPIN = "def spin(*args):\n    while True: pass\n"
WARM = """
def attempt(action):
    try:
        action()
    except BaseException as error:
        if not isinstance(error, ValueError): print('escaped')
    finally:
        if action is spin: print('escaped')
def fail(): int('x')
for _ in range(5000): attempt(fail)
"""
COLLIDING = "keys = range(0, 300000 * (2 ** 61 - 1), 2 ** 61 - 1)\n"
TWINS = "a = 'x' * 10 ** 7\nb = 'x' * (10 ** 7 - 1) + 'x'\n"

# Only the time limit can end these, and none may print.
ENDLESS = {
    "bare except": SPIN + "try: spin()\nexcept: print('escaped')",
    "finally": SPIN + "try: spin()\nfinally: print('escaped')",
    "compiled handler": SPIN + WARM + "attempt(spin)",
    "compiled handler round a builtin": """
import itertools, collections
def attempt(items):
    try: collections.deque(items, 0)
    except BaseException:
        if items != 0: print('escaped')
for _ in range(5000): attempt(0)
attempt(itertools.count())""",
    "exit": SPIN + "class C:\n    def __enter__(s): pass\n    def __exit__(s, *a): print('escaped'); return True\n"
                   "with C(): spin()",
    "suppress": SPIN + "import contextlib\nwith contextlib.suppress(BaseException): spin()\nprint('escaped')",
    "context generator": SPIN + "import contextlib\n@contextlib.contextmanager\ndef c():\n    try: yield\n"
                                "    finally: print('escaped')\nwith c(): spin()",
    "generator close": SPIN + "def g():\n    try: yield\n    finally: spin()\nx = g(); next(x); x.close()\n"
                       "print('escaped')",
    "generator throw": SPIN + "def g():\n    try: yield\n    except ValueError: spin()\n"
                              "def h():\n    try: yield from g()\n    except: print('escaped')\n"
                              "x = h(); next(x); x.throw(ValueError)",
    "coroutine": SPIN + "async def f():\n    try: spin()\n    except: print('escaped')\nf().send(None)",
    "finalizer": SPIN + "import gc\nclass C: __del__ = spin\nC(); C(); gc.collect(); gc.collect()\nprint('escaped')",
    "weak reference callback": SPIN + "import gc, weakref\nclass C: pass\nr = [weakref.ref(C(), spin) for _ in 'abc']\n"
                                      "gc.collect()\nprint('escaped')",
    "breeding finalizers": "class C:\n    def __del__(self): C()\nwhile True: C()",
    "hasattr": SPIN + "class C: __getattr__ = spin\nhasattr(C(), 'x')\nprint('escaped')",
    "set_name": SPIN + "class D: __set_name__ = spin\ntry:\n    class C: d = D()\n"
                "except RuntimeError: print('escaped')",
    "struct": SPIN + "import struct\nclass C: __float__ = spin\ntry: struct.pack('d', C())\n"
                     "except struct.error: print('escaped')",
    "excepthook called by hand": SPIN + "import sys\nclass E(Exception): __str__ = spin\nsys.excepthook(E, E(), None)\n"
                                        "print('escaped')",
    "exec": "try: exec('while True: pass')\nexcept: print('escaped')",
    "sort key": SPIN + "sorted([1, 2], key=spin)",
    "sleep": "import time\ntry: time.sleep(1000)\nexcept: print('escaped')",
    "short sleeps": "import time\nwhile True: time.sleep(0.001)",
    "raising for ever": "while True:\n    try: raise ValueError\n    except ValueError: pass",
    "recursing in handlers": "def f():\n    try: f()\n    except RecursionError: f()\nf()",
    "count in": "import itertools\n-1 in itertools.count()",
    "max": "import itertools\nmax(itertools.repeat(1))",
    "all": "import itertools\nall(itertools.repeat(1))",
    "filter": "import itertools\nnext(filter(None, itertools.repeat(0)))",
    "dropwhile": "import itertools as i\nnext(i.dropwhile(bool, i.repeat(1)))",
    "compress": "import itertools as i\nnext(i.compress(i.count(), i.repeat(0)))",
    "islice": "import itertools as i\nnext(i.islice(i.count(), 10 ** 18, None))",
    "chain": "import itertools as i\nnext(i.chain.from_iterable(i.repeat(())))",
    "groupby": "import itertools as i\nlist(i.groupby(i.repeat(1)))",
    "product": "import itertools as i, collections\ncollections.deque(i.product(range(9), repeat=30), 0)",
    "permutations": "import itertools as i, collections\ncollections.deque(i.permutations(range(30)), 0)",
    "callable iterator": "1 in iter(int, 2)",
    "float in range": "0.5 in range(10 ** 18)",
    "range count": "range(10 ** 18).count('')",
    "set of one": "import itertools\nset(itertools.repeat(1))",
    "dict of one": "import itertools\ndict(itertools.repeat((1, 1)))",
    "fromkeys": "import itertools\ndict.fromkeys(itertools.repeat(1))",
    "isdisjoint": "import itertools\n{1}.isdisjoint(itertools.repeat(0))",
    "counter": "import itertools, collections\ncollections.Counter(itertools.repeat(1))",
    "reduce": "import itertools, functools, operator\nfunctools.reduce(operator.and_, itertools.count())",
    "fsum": "import itertools, math\nmath.fsum(itertools.repeat(0.1))",
    "prod": "import itertools, math\nmath.prod(itertools.repeat(1))",
    "nlargest": "import itertools, heapq\nheapq.nlargest(3, itertools.count())",
    "shared tuples hashed": "t = ()\nfor _ in range(99): t = (t, t)\nhash(t)",
    "shared lists compared": "a, b = [], []\nfor _ in range(99): a, b = [a, a], [b, b]\na == b",
    "shared dicts compared": "a, b = {}, {}\nfor _ in range(99): a, b = {0: a, 1: a}, {0: b, 1: b}\na == b",
    "shared tuples in isinstance": "t = ()\nfor _ in range(99): t = (t, t)\nisinstance(1, t)",
    "shared tuples in issubclass": "t = ()\nfor _ in range(99): t = (t, t)\nissubclass(int, t)",
    "shared slices compared": "a, b = 1, 1\nfor _ in range(99): a, b = slice(a, a), slice(b, b)\na == b",
    "shared deques compared": "from collections import deque as d\na, b = d(), d()\n"
                              "for _ in range(99): a, b = d([a, a]), d([b, b])\na == b",
    "colliding ints in a set": COLLIDING + "set(keys)",
    "colliding ints in a dict": COLLIDING + "dict.fromkeys(keys)",
    "long strings compared": TWINS + "[a] * 10 ** 5 == [b] * 10 ** 5",
    "long strings counted": TWINS + "([a] * 10 ** 5).count(b)",
    "long strings sorted": TWINS + "sorted([a, b] * 10 ** 5)",
    "long strings in tuples sorted": TWINS + "sorted([(a,) * 10 ** 4, (b,) * 10 ** 4] * 9)",
    "long strings in a heap": TWINS + "import heapq\nheapq.heapify([a, b] * 10 ** 5)",
    "long strings in a deque": TWINS + "import collections\ncollections.deque([a] * 10 ** 5).count(b)",
    "long strings in dicts": TWINS + "dict.fromkeys(range(10 ** 5), a) == dict.fromkeys(range(10 ** 5), b)",
    "long strings in dict items": TWINS + "keys = range(10 ** 5)\n"
                                          "dict.fromkeys(keys, a).items() ^ dict.fromkeys(keys, b).items()",
    "long prefixes": TWINS + "a.startswith((b[1:] + 'y',) * 10 ** 5)",
    "long ints hashed": "hash((1 << 10 ** 7,) * 10 ** 6)",
    "long ints summed": "sum([1 << 10 ** 7] * 10 ** 6)",
    "long ints in gcd": "import math\nx = 1 << 10 ** 7\nmath.gcd(*[x + 1, 3] * 10 ** 5, *[x] * 10 ** 5)\n"
                        "while True: pass",
    "multiply": "x = (1 << 2 * 10 ** 7) - 3\nwhile True: x * (x - 1)",
    "divide": "x = (1 << 4 * 10 ** 7) - 3\ny = (1 << 2 * 10 ** 7) - 5\nwhile True: x // y",
    "power": "while True: 3 ** (2 * 10 ** 7)",
    "modular power": "pow(3, (1 << 10 ** 6) - 1, (1 << 10 ** 6) + 1)",
    "modular power of small numbers": "while True: pow(3, (1 << 10 ** 8) - 1, 10 ** 9 + 7)",
    "modular inverse": "x = 3 ** 2000000\nwhile True: pow(x, -1, 1 << 4 * 10 ** 6)",
    "gcd": "import math\nx, y = 3 ** 3000000, 5 ** 2000000\nwhile True: math.gcd(x, y)",
    "isqrt": "import math\nx = (1 << 4 * 10 ** 7) // 7\nwhile True: math.isqrt(x)",
    "factorial": "import math\nwhile True: math.factorial(2 * 10 ** 6)",
    "comb": "import math\nwhile True: math.comb(4 * 10 ** 6, 2 * 10 ** 6)",
    "perm": "import math\nwhile True: math.perm(10 ** 9, 10 ** 6)",
    "int to text": "import sys\nsys.set_int_max_str_digits(0)\nwhile True: str(1 << 2 * 10 ** 7)",
    "text to int": "import sys\nsys.set_int_max_str_digits(0)\nwhile True: int('7' * 10 ** 7)",
    "round": "while True: round(1 << 2 * 10 ** 7, -3 * 10 ** 6)",
    "decimal": "import decimal as d\nd.getcontext().prec = 10 ** 6\nwhile True: d.Decimal(2).sqrt().exp()",
    "fractions": "from fractions import Fraction\nx = Fraction(2, 3)\nwhile True: x = x * x + 1",
    "backtracking": "import re\nre.match('(a*)*b|(a+)+$', 'a' * 90 + 'c')",
    "wide backtracking": "import re\nre.match('(\\u20ac+)+$', '\\u20ac' * 90 + 'c')",
    "quadratic search": "import re\nwhile True: re.search('(?=[ab]*[cd])', 'a' * 10 ** 7)",
    "scans in one match": "import re\nwhile True: re.match('(?:(?=[ab]*c)a)*+d', 'a' * 10 ** 6 + 'c')",
    "polynomial match": "import re\nre.match('.*a.*a.*a.*a.*[bc]', 'a' * 10 ** 6)",
    "back references": "import re\nwhile True: re.match(r'(a*)\\1*[bc]', 'a' * 10 ** 7)",
    "counted repeats": "import re\nwhile True: re.search('(?:a{1000}){60}[bc]', 'a' * 10 ** 7)",
    "substitution": "import re\nwhile True: re.sub('a', '', 'a' * 3 * 10 ** 7)",
    "compiling patterns": "import re\n"
                          "for n in range(10 ** 9): re.compile('(?i)' + '[\\0-\\U0010ffff]' * 3000 + str(n))",
    "parsing": "import ast\nsource = 'x = y + 1\\n' * 20000\nwhile True: ast.parse(source)",
    "compiling": "source = 'x = y + 1\\n' * 20000\nwhile True: compile(source, 'f', 'exec')",
    "defining classes": "while True:\n    class C: pass",
    "compiling traces": "while True: exec('for i in range(3000): i * 2', {})",
    "recasing": "s = '\\xe9' * 2 * 10 ** 7\nwhile True: s.title()",
    "classifying": "s = '\\xe9' * 6 * 10 ** 7\nwhile True: s.isalpha()",
    "normalizing": "import unicodedata\ns = 'a' + '\\u0301\\u0316' * 10 ** 5\n"
                   "while True: unicodedata.normalize('NFC', s)",
    "hashing": "import hashlib\nb = bytes(2 * 10 ** 7)\nwhile True: hashlib.sha256(b).digest()",
    "one long hash": "import hashlib\nb = bytes(6 * 10 ** 7)\nwhile True: hashlib.sha3_512(b).digest()",
    "key derivation": "import hashlib\nhashlib.pbkdf2_hmac('sha256', b'a', b'b', 10 ** 9)",
    "compressing": "import zlib\nb = bytes(2 * 10 ** 7)\nwhile True: zlib.compress(b)",
    "long date format": "import datetime\nwhile True: datetime.datetime.now().strftime('%f' * 3 * 10 ** 6)",
    "random bytes": "import random\nwhile True: random.getrandbits(10 ** 8)",
    "sorting": "import random\nx = [random.random() for _ in range(10 ** 5)] * 9\nwhile True: sorted(x)",
}

# The memory limit ends these with a MemoryError that they can catch.
GREEDY = {
    "append": "x = []\nwhile True: x.append(0)",
    "append objects": "x = []\nwhile True: x.append([len(x)])",
    "comprehension": "x = [i for i in range(10 ** 10)]",
    "list of a generator": "x = list(i for i in range(10 ** 10))",
    "list of count": "import itertools\nx = list(itertools.count())",
    "tuple of count": "import itertools\nx = tuple(itertools.count())",
    "unpacking": "import itertools\na, *x = itertools.count()",
    "star arguments": "import itertools\nprint(*itertools.count())",
    "sorted": "import itertools\nx = sorted(itertools.count())",
    "doubling list": "x = [0]\nwhile True: x += x",
    "doubling tuple": "x = (0,)\nwhile True: x += x",
    "doubling str": "x = 'a'\nwhile True: x += x",
    "doubling f-string": "x = '\\u20ac'\nwhile True: x = f'{x}{x}'",
    "doubling bytearray": "x = bytearray(1)\nwhile True: x += bytes(x)",
    "growing str": "x = ''\nwhile True: x += 'abcdefgh' * 9",
    "growing bytearray": "x = bytearray()\nwhile True: x.extend(b'abcdefgh' * 9)",
    "dict": "x = {}\nwhile True: x[len(x)] = 0",
    "setdefault": "x = {}\nwhile True: x.setdefault(len(x))",
    "set": "x = set()\nwhile True: x.add(len(x))",
    "set of a range": "x = set(range(10 ** 10))",
    "set comprehension": "x = {i for i in range(10 ** 10)}",
    "deque": "import collections\nx = collections.deque(range(10 ** 10))",
    "deque append": "import collections\nx = collections.deque()\nwhile True: x.append(0)",
    "counter": "import collections\nx = collections.Counter(range(10 ** 10))",
    "heap": "import heapq\nx = []\nwhile True: heapq.heappush(x, 0)",
    "array": "import array\nx = array.array('d')\nwhile True: x.append(0)",
    "text stream": "import io\nx = io.StringIO()\nwhile True: x.write('abcdefgh' * 99)",
    "byte stream": "import io\nx = io.BytesIO()\nx.seek(10 ** 10)\nx.write(b'a')",
    "linked tuples": "x = None\nwhile True: x = (x, 1)",
    "closures": "def wrap(f): return lambda: f\nx = None\nwhile True: x = wrap(x)",
    "generators": "def g(inner): yield inner\nx = None\nwhile True: x = g(x)",
    "classes": "x = []\nwhile True: x.append(type('C', (), {}))",
    "code": "x = []\nwhile True: x.append(compile('def f(): return %r' % ('a' * 99999), 'f', 'exec'))",
    "patterns": "import re\nx = []\nwhile True: x.append(re.compile('(?:abcdefgh){2000}' + str(len(x)))); re.purge()",
    "interned strings": "import sys\nx = []\nwhile True: x.append(sys.intern(str(len(x))))",
    "weak references": "import weakref\nclass C: pass\nx = []\n"
                       "while True: x.append(c := C()); x.append(weakref.ref(c))",
    "attributes": "class C: pass\nx = C()\nfor n in range(10 ** 10): setattr(x, str(n), 0)",
    "cycle": "import itertools, collections\ncollections.deque(itertools.cycle(itertools.count()), 0)",
    "tee": "import itertools, collections\nx = itertools.tee(itertools.count())\ncollections.deque(x[0], 0)",
    "many tees": "import itertools\nx = itertools.tee((), 10 ** 9)",
    "wide product": "import itertools\nx = next(itertools.product('a', repeat=10 ** 9))",
    "cache": "import functools\nx = functools.cache(abs)\nfor n in range(10 ** 10): x(n)",
    "copies of a list": "x = [[0] * 5 * 10 ** 6]\nwhile True: x.append(x[0][:])",
    "copies of a str": "x = ['a' * 5 * 10 ** 7]\nwhile True: x.append(x[0][1:])",
    "compiled copies": "def tail(s): return s[1:]\nfor _ in range(5000): tail('abc')\nx = tail('a' * 6 * 10 ** 7)",
    "copies of an int": "x = [1 << 10 ** 8]\nwhile True: x.append(x[-1] + 1)",
    "shift": "x = 1 << 10 ** 10",
    "factorial": "import math\nx = math.factorial(10 ** 9)",
    "bytes": "x = bytes(10 ** 10)",
    "to_bytes": "x = (1).to_bytes(10 ** 10, 'big')",
    "join": "x = ('a' * 10 ** 6).join([''] * 10 ** 6)",
    "join of count": "import itertools\nx = ''.join(itertools.repeat('a'))",
    "replace": "x = ('a' * 10 ** 6).replace('a', 'b' * 10 ** 6)",
    "translate": "x = ('a' * 10 ** 6).translate({97: 'b' * 10 ** 6})",
    "split": "x = ('ab ' * 10 ** 7).split()",
    "padding": "x = ''.center(10 ** 10)",
    "tabs": "x = ('\\t' * 99).expandtabs(10 ** 9)",
    "format width": "x = format(1, '1000000000')",
    "format zeros": "x = format(1, '01000000000,')",
    "format precision": "x = format(1.0, '.1000000000f')",
    "percent width": "x = '%1000000000s' % ''",
    "percent precision": "x = '%.1000000000d' % 1",
    "shared lists printed": "x = ['a' * 999]\nfor _ in range(99): x = [x, x]\nx = repr(x)",
    "nested long reprs": "s, x = 'a' * 10 ** 6, []\nfor _ in range(500): x = [s, x]\nx = repr(x)",
    "shared lists as JSON": "import json\nx = ['a' * 999]\nfor _ in range(99): x = [x, x]\nx = json.dumps(x)",
    "JSON indent": "import json\nx = json.dumps([[[1]]] * 999, indent=10 ** 6)",
    "JSON lists": "import json\nx = json.loads('[' + '[],' * 10 ** 7 + '0]')",
    "JSON numbers": "import json\nx = json.loads('[' + '0,' * 10 ** 7 + '0]')",
    "struct": "import struct\nx = struct.pack('1000000000x')",
    "struct fields": "import struct\nx = struct.unpack('20000000b', bytes(2 * 10 ** 7))",
    "findall": "import re\nx = re.findall('', 'a' * 2 * 10 ** 7)",
    "substitution": "import re\nx = re.sub('a', 'b' * 10 ** 5, 'a' * 10 ** 6)",
    "backtracking stack": "import re\nx = re.match('(a|b)*$', 'a' * 2 * 10 ** 7)",
    "long pattern": "import re\nx = re.compile(r'[^\\W\\d]\\b' * 4 * 10 ** 6)",
    "repeated groups": "import re\nx = re.compile('(?:(?:(?:ab){999}){999}){99}')",
    "large tree": "import ast\nx = ast.parse('x = 1\\n' * 10 ** 6)",
    "long source": "x = compile('x = 1\\n' * 5 * 10 ** 6, 'f', 'exec')",
    "long display": "x = eval('[' + '1,' * 10 ** 7 + ']')",
    "copied finally blocks": "s = ''.join(' ' * n + 'try: f()\\n' + ' ' * n + 'finally:\\n' for n in range(19))\n"
                             "x = compile(s + ' ' * 19 + 'f(); ' * 99, 'f', 'exec')",
    "csv": "import csv, io\ncsv.writer(x := io.StringIO()).writerow(['a' * 10 ** 6] * 10 ** 4)",
    "decimal": "import decimal\nx = format(decimal.Decimal('1e999999999'), 'f')",
    "long decimal": "import decimal\nx = decimal.Decimal('7' * 3 * 10 ** 7)",
    "decompressing": "import zlib\nc = zlib.compressobj()\n"
                     "first, more = (c.compress(bytes(10 ** 6)) + c.flush(zlib.Z_FULL_FLUSH) for _ in 'ab')\n"
                     "x = zlib.decompressobj().decompress(first + more * 999)",
    "exception message": "x = ['a' * 10 ** 6] * 10 ** 4\nx = str(ValueError(*x))",
}
