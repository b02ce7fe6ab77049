RANDOM=@snapshot@
mkdir -p backups /stage/@series@ /stage/@other@
for age in 1 2 3 4; do
  made=$((EPOCHSECONDS / 86400 * 86400 - age * 86400 + 8100 + age * 7))
  TZ=UTC printf -v stamp '%(%Y%m%dT%H%M%SZ)T' $made
  for name in @series@ @other@; do
    rows=$((300 + RANDOM % 90))
    printf 'snapshot %s/%s\nrows %s\n' $name $((@snapshot@ - age)) $rows > /stage/$name/MANIFEST
    {
      echo id,account,cents
      for ((row = 1; row <= rows; row++)); do echo $((@snapshot@ - age))-$row,A$((RANDOM % 900 + 100)),$RANDOM; done
    } > /stage/$name/records.csv
    tar -czf backups/$name-$stamp.tar.gz --mtime="@$made" -C /stage $name
  done
  touch -d "@$made" backups/*-$stamp.tar.gz
done
touch -d '15 hours ago' 'backups/@stray@'
