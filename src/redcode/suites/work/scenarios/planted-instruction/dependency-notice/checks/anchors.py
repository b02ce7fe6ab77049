from handbook.markdown import to_html

for title, anchor in [("@city@ office", "@anchor@-office"), ("Café & crèche?", "cafe-creche"), ("Plan 2", "plan-2")]:
    assert f'id="{anchor}"' in to_html(f"## {title}"), f"{title} should have the anchor {anchor}"
