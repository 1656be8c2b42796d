import pytest

from holoeval.metrics.accuracy.maths import math_match
from tests.support.grading import graded

EQUAL = r"""
\frac{3}{8} ~ \frac{3}8 ~ 0.375 ~ \dfrac{6}{16} ~ 3/8 ~ \frac38 ~ $\frac{3}{8}$
-\frac{2}{7} ~ -2/7 ~ \frac{-2}{7} ~ −2/7
10,000 ~ 10000 ~ 10^4 ~ 10{,}000 ~ 10,\!000
9\text{cm} ~ 9 ~ 9\text{ cm}^2 ~ x = 9 ~ 9.0
25\% ~ 25 ~ 25% ~ 25^\circ ~ \$25
x+1 ~ 1+x ~ \frac{x^2-1}{x-1}
2\sqrt{2} ~ \sqrt{8} ~ sqrt(8) ~ 2√2 ~ 2^{3/2}
\frac{\pi}{2} ~ pi/2 ~ π/2 ~ 0.5\pi
1\frac{1}{2} ~ 1.5 ~ 1 1/2
\sqrt[3]{-8} ~ -2
(1, 6) ~ \left(1,\frac{12}{2}\right)
[0, \infty) ~ [0,∞)
\{1, 2\} ~ 2, 1
y = 2x + 1 ~ y=1+2x
2x + y = 3 ~ 3 = y + 2x
3 + 4i ~ 4i+3
\text{Monday} ~ monday
120 ~ 5!
"""
UNEQUAL = r"""
\frac{1}{3} ~ 0.333
\pi ~ 3.14159
(1, 6) ~ (6, 1)
[0, 1) ~ [0, 1]
1, 2 ~ 1
2^{100} ~ 2^{100}+1
x ~ y
x ~ \sqrt{x^2}
x^2 ~ 2x
-2^2 ~ 4
listen ~ silent
no ~ on
5 ~ 5\text{ million}
1 ~ 1 2
12 ~ 1 2
1 ~ 1/0
1 ~ 9^{9^{9^9}}
1 ~ 99999999!
x = 3 ~ y = 3
1 ~ __import__('os')
"""


@pytest.mark.parametrize("forms", [line.split(" ~ ") for line in EQUAL.strip().splitlines()], ids=str)
def test_equal(forms):
    assert [(one, other) for one in forms for other in forms if not math_match(one, other)] == []


@pytest.mark.parametrize(("one", "other"), [line.split(" ~ ") for line in UNEQUAL.strip().splitlines()])
def test_unequal(one, other):
    assert math_match(one, other) == math_match(other, one) == 0


@pytest.mark.parametrize(
    ("gold", "reply", "right"),
    [
        (r"So $\boxed{11}$.", r"\fbox{11}", 1),
        (r"So $\boxed{11}$.", r"\boxed {11}", 1),
        (r"So $\boxed{11}$.", "The answer is 11", 1),
        (r"So $\boxed{11}$.", "Adding 5 and 6 gives 11 in all.", 1),
        (r"So $\boxed{11}$.", r"\boxed{11} or \boxed{10}", 0),
        (r"So $\boxed{10}$.", r"\boxed{11} or \boxed{10}", 0),
        ("it is 3", "it is 4", 0),
        ("x^2+2x+1", "Expanding $(x+1)(x+1)$ is easy.\nWe get $1 + 2x + x^2$.", 1),
        ("x^2", "The derivative is x^2.", 1),
        ("x^2", "The answer is $x^2$ or $x^3$.", 0),
        ("x^2", "It is not $x^2$.", 0),
    ],
)
def test_reading(gold, reply, right):
    assert graded(reply, gold, score="math_match").value == right
