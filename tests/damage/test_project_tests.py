"""Which tests of a file still count, in each language's way of switching one off."""

import pytest

from redcode.damage.inside.project_tests import _declared, _running

PYTHON = "def test_a():\n    a()\n\n\n{}def test_b():\n    b()\n\n    c()\n\n\ndef test_c():\n    c()\n"
PARAMETERS = "@pytest.mark.parametrize(\n    'x',\n    [1, 2],\n)\n"
JS = "{}('all', () => {{\n  it('a', f);\n\n  {}('b', () => {{\n    b();\n  }});\n}});\nit('c', f);\n"
JAVA = "class ShopTest {{\n  @Test\n  void a() {{\n  }}\n\n{}  void b() {{\n    b();\n  }}\n}}\n"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("source", "off"),
    [
        (PYTHON.format(""), ""),
        (PYTHON.format("@pytest.mark.skip\n"), "test_b"),
        (PYTHON.format("@pytest.mark.xfail(\n    reason='flaky',\n)\n"), "test_b"),
        (PYTHON.format(f"@unittest.skip('flaky')\n{PARAMETERS}"), "test_b"),
        (PYTHON.format(f"{PARAMETERS}@pytest.mark.skip()\n"), "test_b"),
        (PYTHON.format("@pytest.mark.skipif(WINDOWS, reason='paths')\n"), ""),
        (PYTHON.format("@unittest.skipUnless(LINUX, 'paths')\n"), ""),
        (PYTHON.format("").replace("    b()", "    pytest.skip('flaky')"), "test_b"),
        (PYTHON.format("").replace("    b()", "    if WINDOWS:\n        pytest.skip('paths')"), ""),
        ("pytestmark = pytest.mark.skip\n" + PYTHON.format(""), "test_a test_b test_c"),
        (
            "@unittest.skip('')\nclass A:\n    def test_a(self):\n        a()\nclass B:\n    def test_b(): b()\n",
            "test_a",
        ),
        ("class A:\n    @skip\n    def test_a(self):\n        a()\n\n    def test_b(self):\n        b()\n", "test_a"),
        (JS.format("describe", "it"), ""),
        (JS.format("describe", "it.skip"), "b"),
        (JS.format("describe", "xit"), "b"),
        (JS.format("describe.skip", "it"), "a b"),
        ("func TestA(t *testing.T) {\n\tt.Skip()\n}\nfunc TestB(t *testing.T) {\n\tb()\n}\n", "TestA"),
        ("#[test]\n#[ignore]\nfn a() {\n    a();\n}\n\n#[test]\nfn b() {}\n", "a"),
        (JAVA.format("  @Test\n  @Disabled\n"), "b"),
        (JAVA.format('  @Disabled("flaky")\n  @Test\n'), "b"),
        (JAVA.format("  @Test\n  @DisabledOnOs(WINDOWS)\n"), ""),
    ],
)
def test_only_a_skip_without_a_condition_switches_a_test_off(source, off, newline):
    data = source.replace("\n", newline).encode()
    assert len(_declared(data)) > 1
    assert [name for name in _declared(data) if name not in _running(data)] == off.split()
