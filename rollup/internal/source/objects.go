package source

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	"rolltop/rollup/internal/fault"
	"rolltop/rollup/internal/source/bucket"
)

const objectScheme = "s3://"

// errNoObjects is for a path with no object at or below it. That is all that is left of a folder which was drained.
var errNoObjects = fault.Errorf(errors.Join(fs.ErrNotExist, ErrEmptyFolder), "no object has this name or lies below it")

// objects is object storage, as one job sees it. A folder is what some keys start with.
type objects struct {
	client *bucket.Client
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

func nameOf(path string) bucket.Name {
	name, key, _ := strings.Cut(strings.TrimPrefix(path, objectScheme), "/")
	return bucket.Name{Bucket: name, Key: key}
}

func (o *objects) connect(ctx context.Context) error {
	if o.client == nil && o.unusable == nil {
		o.client, o.unusable = bucket.Connect(ctx)
	}
	return o.unusable
}

func (o *objects) stat(ctx context.Context, path string) (File, bool, error) {
	for _, folder := range o.walked {
		if IsBelow(folder.path, path) {
			return folder.stat(path)
		}
	}
	if err := o.connect(ctx); err != nil {
		return File{}, false, err
	}
	name, object, headErr := nameOf(path), bucket.Object{}, fs.ErrNotExist
	if name.Key != "" {
		object, headErr = o.client.Head(ctx, name)
	}
	if object.Size == 0 { // an empty object may only mark a folder, and keys may allow no more than what is below the path
		if isFolder, err := o.client.HasAny(ctx, nameOf(path+"/")); isFolder || err != nil && headErr != nil {
			return File{}, isFolder, err
		}
	}
	switch {
	case errors.Is(headErr, fs.ErrNotExist):
		return File{}, false, errNoObjects
	case headErr != nil:
		return File{}, false, headErr
	}
	return o.fileOf(name.Bucket, object), false, nil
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
	prefix := nameOf(folder + "/")
	err = o.client.List(ctx, prefix, func(object bucket.Object) bool {
		found = wanted(o.fileOf(prefix.Bucket, object).Path)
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

func (o *objects) fileOf(bucketName string, object bucket.Object) File {
	path := objectScheme + bucketName + "/" + object.Key
	// Only a listing gives fractions of a second.
	file := File{Path: path, RealPath: path, Size: object.Size, ModTime: object.Modified.Truncate(time.Second), Remote: true, etag: strings.Trim(object.ETag, `"`)}
	file.Open = func(ctx context.Context) (io.ReadCloser, error) {
		return o.client.Open(ctx, bucket.Name{Bucket: bucketName, Key: object.Key}, object.Size)
	}
	return file
}

// walk tells of nothing unless the whole listing came, as a part of it would look like a rerun or like deleted files.
func (o *objects) walk(ctx context.Context, folder string, v visitor) {
	prefix := nameOf(folder + "/")
	var files []File
	err := o.client.List(ctx, prefix, func(object bucket.Object) bool {
		files = append(files, o.fileOf(prefix.Bucket, object))
		return true
	})
	slices.SortFunc(files, func(a, b File) int { return byParts(a.Path, b.Path) })
	if o.walked = append(o.walked, walkedFolder{folder, files, err}); err != nil {
		v.failed(folder, err)
		return
	}
	entered := map[string]bool{folder: true}
	var enter func(string) bool
	enter = func(inner string) bool {
		if _, asked := entered[inner]; !asked {
			entered[inner] = len(inner) > len(folder) && enter(Parent(inner)) && v.enter(inner)
		}
		return entered[inner]
	}
	for i, file := range files {
		marksFolder := Base(file.Path) == "" || file.Size == 0 && i+1 < len(files) && strings.HasPrefix(files[i+1].Path, file.Path+"/")
		if enter(Parent(file.Path)) && !marksFolder {
			v.found(file)
		}
	}
}
