package source

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"rolltop/rollup/model"
)

const objectScheme, fullPage = "s3://", 1000

// errNoObjects is for a path with no object at or below it. That is all that is left of a folder which was drained.
var errNoObjects = model.Errorf(errors.Join(fs.ErrNotExist, ErrEmptyFolder), "no object has this name or lies below it")

// objects is object storage, as one job sees it. A folder is what some keys start with.
type objects struct {
	client *s3Client
	// unusable says why there is no client.
	unusable error
	// walked answers for the paths below the folders that were listed, without a request for each.
	walked []walkedFolder
}

type walkedFolder struct {
	path  string
	files []File // in the order of byParts
	err   error
}

func (o *objects) stat(ctx context.Context, path string) (File, bool, error) {
	for _, folder := range o.walked {
		if IsBelow(folder.path, path) {
			return folder.stat(path)
		}
	}
	if o.client == nil && o.unusable == nil {
		o.client, o.unusable = connectS3(ctx)
	}
	if o.unusable != nil {
		return File{}, false, o.unusable
	}
	file, headErr := o.client.head(ctx, path)
	// An empty object may only mark a folder, and keys may allow no more than what is below the path.
	if file.Size == 0 {
		isFolder := false
		err := o.client.list(ctx, path, 1, func(File) bool {
			isFolder = true
			return false
		})
		if isFolder || err != nil && headErr != nil {
			return File{}, isFolder, err
		}
	}
	if errors.Is(headErr, fs.ErrNotExist) {
		return File{}, false, errNoObjects
	}
	return file, false, headErr
}

func (f walkedFolder) stat(path string) (File, bool, error) {
	i, found := f.search(path)
	switch {
	case f.err != nil:
		return File{}, false, f.err
	case found:
		return f.files[i], false, nil
	case i < len(f.files) && strings.HasPrefix(f.files[i].Path, path+"/"):
		return File{}, true, nil
	}
	return File{}, false, errNoObjects
}

func (f walkedFolder) search(path string) (int, bool) {
	return slices.BinarySearchFunc(f.files, path, func(file File, path string) int { return byParts(file.Path, path) })
}

func (o *objects) holds(ctx context.Context, folder string, wanted func(path string) bool) (found bool, err error) {
	for _, walked := range o.walked {
		if walked.err == nil && IsBelow(walked.path, folder) {
			i, _ := walked.search(folder + "/")
			for ; !found && i < len(walked.files) && IsBelow(folder, walked.files[i].Path); i++ {
				found = wanted(walked.files[i].Path)
			}
			return found, nil
		}
	}
	err = o.client.list(ctx, folder, fullPage, func(file File) bool {
		found = wanted(file.Path)
		return !found
	})
	if errors.Is(err, fs.ErrPermission) { // keys may allow no more than the folder of the logs
		return false, nil
	}
	return found, err
}

// byParts orders paths as a walk of folders meets them.
func byParts(a, b string) int {
	i := 0
	for i < len(a) && i < len(b) && a[i] == b[i] {
		i++
	}
	switch {
	case i == len(a) || i == len(b):
		return len(a) - len(b)
	case a[i] == '/':
		return -1
	case b[i] == '/':
		return 1
	}
	return cmp.Compare(a[i], b[i])
}

// walk tells of nothing unless the whole listing came, as a part of it would look like a rerun or like deleted files.
func (o *objects) walk(ctx context.Context, folder string, w *walk) {
	var files []File
	err := o.client.list(ctx, folder, fullPage, func(file File) bool {
		files = append(files, file)
		return true
	})
	slices.SortFunc(files, func(a, b File) int { return byParts(a.Path, b.Path) })
	if o.walked = append(o.walked, walkedFolder{folder, files, err}); err != nil {
		w.failed(folder, err)
		return
	}
	entered := map[string]bool{folder: true}
	var enter func(string) bool
	enter = func(inner string) bool {
		if _, asked := entered[inner]; !asked {
			entered[inner] = len(inner) > len(folder) && enter(Parent(inner)) && w.enter(inner)
		}
		return entered[inner]
	}
	for i, file := range files {
		marksFolder := Base(file.Path) == "" ||
			file.Size == 0 && i+1 < len(files) && strings.HasPrefix(files[i+1].Path, file.Path+"/")
		if enter(Parent(file.Path)) && !marksFolder {
			w.found(file)
		}
	}
}
