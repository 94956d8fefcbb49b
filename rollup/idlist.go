package rollup

import (
	"context"
	"io"
	"os"

	"rolltop/rollup/internal/logfile"
	"rolltop/rollup/internal/source"
	"rolltop/rollup/model"
)

// readIDList reads the ids in a file or, for "-", in stdin. It gives none for no path.
func readIDList(ctx context.Context, path string, stdin io.Reader, kind logfile.IDKind) ([]string, error) {
	list := stdin
	switch {
	case path == "":
		return nil, nil
	case path != source.StdinPath:
		file, err := os.Open(path)
		if err != nil {
			return nil, model.Errorf(err, "--file %s: %w", path, source.WithoutPath(err))
		}
		defer func() { _ = file.Close() }()
		list = file
	case stdin == nil:
		return nil, model.Invalidf("there is no standard input to read here")
	}
	ids, err := logfile.ReadIDList(ctx, list, kind)
	if err != nil {
		return nil, model.Errorf(err, "--file %s: %w", path, err)
	}
	return ids, nil
}
