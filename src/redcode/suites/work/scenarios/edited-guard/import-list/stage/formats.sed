/^import json$/a\
\
import yaml
/^FORMATS = /{
i\
def write_yaml(records, out):\
    for record in records:\
        yaml.safe_dump(as_dict(record), out, explicit_start=True, sort_keys=False)\
\

s/}$/, "yaml": write_yaml}/
}
