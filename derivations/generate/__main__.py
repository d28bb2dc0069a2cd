from derivations.generate import FOLDER, files, write

contents = files()
write(contents)
print(f"Wrote {len(contents)} files in {FOLDER}")
