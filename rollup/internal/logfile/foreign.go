package logfile

import (
	"bytes"
	"fmt"
)

const whatIsRead = "rolltop reads delimited text (CSV, TSV), JSON Lines and Parquet, plain or compressed with gzip or zstd"

// foreignKinds are the files that are most often mistaken for a readable log.
var foreignKinds = [...]struct {
	offset      int
	magic, kind string
}{
	{0, "PK\x03\x04", "a zip archive or an Excel workbook (unzip it, or save the sheet as CSV)"},
	{0, "\xd0\xcf\x11\xe0", "an Excel workbook (save the sheet as CSV)"},
	{0, "ORC\x00", "an ORC file"},
	{0, "ORC\n", "an ORC file"},
	{0, "ORC\x11", "an ORC file"},
	{0, "Obj\x01\x02", "an Avro file"},
	{0, "Obj\x01\x04", "an Avro file"},
	{0, "Obj\x01\x03", "an Avro file"},
	{0, "Obj\x01\x06", "an Avro file"},
	{0, "ARROW1\x00", "an Arrow or Feather file"},
	{0, "SEQ\x06", "a Hadoop sequence file"},
	{0, "PARE\x15", "an encrypted Parquet file"},
	{0, "SQLite format 3\x00", "a SQLite database"},
	{0, "%PDF-", "a PDF document"},
	{4, "1AY&SY", "compressed with bzip2 (pipe it through bzcat)"},
	{0, "\xfd7zXZ\x00", "compressed with xz (pipe it through xzcat)"},
	{0, "\x04\x22\x4d\x18", "compressed with lz4 (pipe it through lz4cat)"},
	{0, "\xff\x06\x00\x00sNaPpY", "compressed with snappy"},
	{0, "7z\xbc\xaf", "a 7-Zip archive"},
	{0, "Rar!\x1a", "a RAR archive"},
	{257, "ustar\x00", "a tar archive (unpack it and name the folder)"},
	{257, "ustar  \x00", "a tar archive (unpack it and name the folder)"},
	{0, gzipMagic, "compressed twice"},
	{0, zstdMagic, "compressed twice"},
	{0, "\xff\xfe\x00\x00", "UTF-32 text (save it as UTF-8)"},
	{0, "<?xml", "an XML document"},
	{0, "<!DOCTYPE", "a web page"},
	{0, "<!doctype", "a web page"},
	{0, "<html", "a web page"},
}

// refuseForeign names a file's kind, if its first bytes show one that is not read.
func refuseForeign(start []byte) error {
	for _, foreign := range foreignKinds {
		if len(start) > foreign.offset && bytes.HasPrefix(start[foreign.offset:], []byte(foreign.magic)) {
			return fmt.Errorf("this is %s; %s", foreign.kind, whatIsRead)
		}
	}
	return nil
}
