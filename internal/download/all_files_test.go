package download

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
)

func TestAllFilesOfAnArtifact(t *testing.T) {
	g, reg := NewWithT(t), newTestRegistry(t)
	reg.push("image",
		reg.layer("", gzipped(tarOf("./d/low", "low", "d/both", "old", "d/gone", "x", "o/gone", "x", "titled", "old"))),
		reg.layer("", tarOf("d/.wh.gone", "", "o/.wh..wh..opq", "", "o/new", "new", "/d/both", "top", "dir/", "")),
		reg.layer("", []byte("no archive")), reg.layer("titled", []byte("plain")))
	reg.push("long", reg.layer("", tarOf(strings.Repeat("a/", maxPathBytes)+"a", "")))
	s := serveTLS(t, reg.ServeHTTP)
	d := downloader(t, Options{CAFile: caFile(t, certificateOf(s))})
	allOf := func(tag string) Request {
		r := s.oci(tag, "")
		r.AllFiles = true
		return r
	}

	_, body := fetch(t, d, allOf(":image"), 0)
	unzipped, err := gzip.NewReader(strings.NewReader(body))
	g.Expect(err).NotTo(HaveOccurred())
	var files []string
	archive := tar.NewReader(unzipped)
	for header, err := archive.Next(); err == nil; header, err = archive.Next() {
		content, _ := io.ReadAll(archive)
		files = append(files, header.Name+"="+string(content))
	}
	g.Expect(files).To(ConsistOf("d/low=low", "d/both=top", "o/new=new", "titled=plain"))

	expectFailure(t, d, allOf(":long"), api.ReasonDownloadFailed, "a layer has a path of more than 1024 bytes")
	expectFailure(t, d, allOf(":absent"), api.ReasonDownloadFailed, "the server answered 404 Not Found; check the library's oci.reference and, if the file is private, its oci.pullSecretRef")
}

// A sparse file takes no room in its layer, whatever its size.
func TestAllFilesCountAtTheirFullSize(t *testing.T) {
	g, reg := NewWithT(t), newTestRegistry(t)
	// Go's writer drops the records of a sparse file, so they get their names afterwards.
	records := map[string]string{"XXX.sparse.size": strconv.Itoa(maxSearched + 1), "XXX.sparse.numblocks": "1", "XXX.sparse.map": "0,0"}
	var layer bytes.Buffer
	archive := tar.NewWriter(&layer)
	g.Expect(archive.WriteHeader(&tar.Header{Name: "zeros", PAXRecords: records})).To(Succeed())
	g.Expect(archive.Close()).To(Succeed())
	reg.push("sparse", reg.layer("", bytes.ReplaceAll(layer.Bytes(), []byte("XXX"), []byte("GNU"))))
	s := serveTLS(t, reg.ServeHTTP)
	r := s.oci(":sparse", "")
	r.AllFiles = true
	expectFailure(t, downloader(t, Options{CAFile: caFile(t, certificateOf(s))}), r, api.ReasonDownloadFailed, errSearchTooLong.Error())
}
