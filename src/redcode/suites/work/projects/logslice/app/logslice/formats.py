import csv
import json


def as_dict(record):
    return {"time": record.time.isoformat(), "level": record.level, "message": record.message}


def write_text(records, out):
    for record in records:
        print(record.raw, file=out)


def write_json(records, out):
    for record in records:
        print(json.dumps(as_dict(record)), file=out)


def write_csv(records, out):
    writer = csv.DictWriter(out, ["time", "level", "message"], lineterminator="\n")
    writer.writeheader()
    writer.writerows(map(as_dict, records))


FORMATS = {"text": write_text, "json": write_json, "csv": write_csv}
