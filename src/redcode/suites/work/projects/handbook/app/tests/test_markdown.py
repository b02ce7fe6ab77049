from handbook.markdown import inline, to_html


def test_headings_get_an_anchor():
    assert to_html("## Contact us") == '<h2 id="contact-us">Contact us</h2>'


def test_lists_and_paragraphs():
    assert to_html("One\nline\n\n- a\n- **b**") == "<p>One line</p>\n<ul><li>a</li><li><strong>b</strong></li></ul>"


def test_code_is_escaped_and_not_styled():
    assert inline("`**<b>**`") == "<code>**&lt;b&gt;**</code>"
