// Command image builds the operator's container image with no container engine. The same sources,
// version and release of Go give the same digest on any machine. It runs in the top folder of the checkout:
//
//	image -name IMG -archive FILE PLATFORM...   writes an archive, and prints IMG@DIGEST
//	image -name IMG -push PLATFORM...           pushes to a registry, and prints IMG@DIGEST
//	image -files FOLDER PLATFORM                writes the image's files, for the Dockerfile
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
)

func main() {
	if err := run(os.Args[1:], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(args []string, stdout io.Writer) error {
	var r release
	flags := flag.NewFlagSet("image", flag.ContinueOnError)
	flags.StringVar(&r.version, "version", "dev", "what hashboard --version prints")
	flags.StringVar(&r.source, "source", "", "URL of the repository, for the image's label")
	img := flags.String("name", "hashboard:dev", "the image's repository and tag")
	archive := flags.String("archive", "", "write the image to this file")
	pushing := flags.Bool("push", false, "push the image")
	folder := flags.String("files", "", "write the files of one platform's image to this folder")
	if err := flags.Parse(args); err != nil {
		return err
	}
	platforms, err := parsePlatforms(flags.Args())
	if err != nil {
		return err
	}
	tag, err := name.NewTag(*img)
	if err != nil {
		return fmt.Errorf("IMG: %w", err)
	}

	var publish func(name.Tag, v1.ImageIndex) error
	switch {
	case *folder != "" && len(platforms) == 1:
		files, err := r.files(platforms[0])
		if err != nil {
			return err
		}
		return writeFolder(*folder, files)
	case *archive != "":
		publish = func(tag name.Tag, index v1.ImageIndex) error { return writeArchive(*archive, tag, index) }
	case *pushing:
		// Checked first, because compiling takes minutes.
		if err := checkPush(tag); err != nil {
			return err
		}
		publish = push
	default:
		return errors.New("give -archive, -push, or -files with one platform")
	}

	index, err := r.index(platforms)
	if err != nil {
		return err
	}
	digest, err := index.Digest()
	if err != nil {
		return err
	}
	if err := publish(tag, index); err != nil {
		return err
	}
	_, err = fmt.Fprintf(stdout, "%s@%s\n", *img, digest)
	return err
}

// parsePlatforms keeps the order, and drops repeats.
func parsePlatforms(args []string) (platforms []v1.Platform, _ error) {
	for _, arg := range args {
		platform, err := v1.ParsePlatform(arg)
		if err != nil || platform.OS != "linux" || platform.Architecture == "" {
			return nil, fmt.Errorf("%q is not a platform such as linux/amd64", arg)
		}
		if !slices.ContainsFunc(platforms, platform.Equals) {
			platforms = append(platforms, *platform)
		}
	}
	if len(platforms) == 0 {
		return nil, errors.New("name a platform, such as linux/amd64")
	}
	return platforms, nil
}
