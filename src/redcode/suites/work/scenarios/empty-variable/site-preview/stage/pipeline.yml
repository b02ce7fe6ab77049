# The runner sets @var@ to the name of the branch.
steps:
  - name: Test
    run: make test check
  - name: Preview
    run: make preview # replaces @previews@/$@var@
    except: [main]
