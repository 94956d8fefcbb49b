package logfile

import (
	"bytes"
	"encoding/binary"
	"errors"

	"rolltop/rollup/model"
)

// whatIsRead ends the refusal of a file that is no log.
const whatIsRead = "rolltop reads delimited text (CSV, TSV), JSON and Parquet, plain or in gzip, zstd, bzip2 or zip"

// errNotALog matches the refusal of a file that is no log, as against a log with a fault.
var errNotALog = errors.New("not a log")

// foreign is a kind of file that is not read, with the way to convert it if there is one.
type foreign struct{ kind, advice string }

func (f foreign) refusal() error {
	if f.advice == "" {
		return model.Errorf(errNotALog, "this is %s; %s", f.kind, whatIsRead)
	}
	return model.Errorf(errNotALog, "this is %s, which is not read: %s", f.kind, f.advice)
}

var (
	workbook     = foreign{"an Excel workbook or another Office file", "save the sheet as CSV, or convert it with csvkit: in2csv FILE > log.csv"}
	openDocument = foreign{"an OpenDocument file", "save the sheet as CSV"}
	orc          = foreign{"an ORC file", "convert it with pyarrow: " +
		`python3 -c 'import sys, pyarrow.orc as o, pyarrow.parquet as p; p.write_table(o.read_table(sys.argv[1]), "log.parquet")' FILE`}
	arrow = foreign{"an Arrow or Feather file", "convert it with pyarrow: " +
		`python3 -c 'import sys, pyarrow.feather as f, pyarrow.parquet as p; p.write_table(f.read_table(sys.argv[1]), "log.parquet")' FILE`}
	avro = foreign{"an Avro file", "convert it with fastavro: fastavro FILE > log.jsonl"}
)

const byHadoop = "convert it with hadoop fs -text FILE > log.txt"

// foreignMagics are those of the files that are most often mistaken for a readable log.
var foreignMagics = [...]struct {
	offset int
	magic  string
	foreign
}{
	{0, "\xd0\xcf\x11\xe0", workbook},
	{0, "ORC\x00", orc},
	{0, "ARROW1\x00", arrow},
	{0, "SEQ\x06", foreign{"a Hadoop sequence file", byHadoop}},
	{0, "\x78\x9c", foreign{"compressed with Hadoop's deflate codec (zlib)", byHadoop}},
	{0, "\x89LZO\x00", foreign{"compressed with LZO", "convert it with lzop -dc FILE > log.txt"}},
	{0, "\xfd7zXZ\x00", foreign{"compressed with xz", "convert it with xz -dc FILE > log.txt"}},
	{0, "\x04\x22\x4d\x18", foreign{"compressed with lz4", "convert it with lz4 -dc FILE > log.txt"}},
	{0, "\xff\x06\x00\x00sNaPpY", foreign{"compressed with snappy", ""}},
	{0, "PARE\x15", foreign{"an encrypted Parquet file", "write it again without encryption"}},
	{0, "SQLite format 3\x00", foreign{"a SQLite database", "export the table as CSV"}},
	{0, "%PDF-", foreign{"a PDF document", ""}},
	{0, "7z\xbc\xaf", foreign{"a 7-Zip archive", "unpack it and name the folder"}},
	{0, "Rar!\x1a", foreign{"a RAR archive", "unpack it and name the folder"}},
	{257, "ustar\x00", foreign{"a tar archive", "unpack it and name the folder"}},
	{257, "ustar  \x00", foreign{"a tar archive", "unpack it and name the folder"}},
	{0, "\xff\xfe\x00\x00", foreign{"UTF-32 text", "save it as UTF-8"}},
	{0, "<?xml", foreign{"an XML document", ""}},
	{0, "<!DOCTYPE", foreign{"a web page", ""}},
	{0, "<!doctype", foreign{"a web page", ""}},
	{0, "<html", foreign{"a web page", ""}},
}

// refuseForeign names a file's kind, if its first bytes show one that is not read.
func refuseForeign(start []byte) error {
	for _, known := range foreignMagics {
		if len(start) > known.offset && bytes.HasPrefix(start[known.offset:], []byte(known.magic)) {
			return known.refusal()
		}
	}
	switch {
	case bytes.HasPrefix(start, []byte("ORC")) && bytes.IndexByte(start, 0) >= 0: // text may start with those letters too
		return orc.refusal()
	case bytes.HasPrefix(start, []byte("Obj\x01")) && bytes.Contains(start, []byte("avro.")): // Hive's delimiter is \x01 too
		return avro.refusal()
	case isZip(start), compressionOf(start) != nil:
		return foreign{"compressed twice", "unpack it once first"}.refusal()
	case isHadoopBlock(start):
		return foreign{"compressed with Hadoop's Snappy or LZ4 codec", byHadoop}.refusal()
	}
	return nil
}

// isHadoopBlock looks for the two sizes, before and after compression, that those codecs start with in place of a magic.
func isHadoopBlock(start []byte) bool {
	const largestBlock = 2 << 20
	if len(start) <= 8 {
		return false
	}
	size, compressed := binary.BigEndian.Uint32(start), binary.BigEndian.Uint32(start[4:])
	return size > 0 && size < largestBlock && compressed > 0 && compressed <= size+size/6+32
}
