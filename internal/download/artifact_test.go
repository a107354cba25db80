package download

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	inprocess "github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
)

// A testRegistry is a registry with one repository, team.
type testRegistry struct {
	http.Handler
	t *testing.T
}

func newTestRegistry(t *testing.T) testRegistry {
	return testRegistry{inprocess.New(inprocess.Logger(log.New(io.Discard, "", 0))), t}
}

func (s testRegistry) put(method, path string, kind types.MediaType, data []byte) v1.Descriptor {
	digest := v1.Hash{Algorithm: "sha256", Hex: fmt.Sprintf("%x", sha256.Sum256(data))}
	req := httptest.NewRequest(method, "/v2/team/"+path+"?digest="+digest.String(), bytes.NewReader(data))
	req.Header.Set("Content-Type", string(kind))
	reply := httptest.NewRecorder()
	s.ServeHTTP(reply, req)
	NewWithT(s.t).Expect(reply.Code).To(Equal(http.StatusCreated), reply.Body.String())
	return v1.Descriptor{MediaType: kind, Digest: digest, Size: int64(len(data))}
}

func (s testRegistry) layer(title string, data []byte) v1.Descriptor {
	layer := s.put(http.MethodPost, "blobs/uploads/", types.OCIUncompressedLayer, data)
	if title != "" {
		layer.Annotations = map[string]string{titleAnnotation: title}
	}
	return layer
}

func (s testRegistry) push(tag string, layers ...v1.Descriptor) v1.Descriptor {
	data, _ := json.Marshal(manifest{Layers: layers})
	return s.put(http.MethodPut, "manifests/"+tag, types.OCIManifestSchema1, data)
}

// tarOf takes alternating names and contents.
func tarOf(files ...string) []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for i := 0; i < len(files); i += 2 {
		_ = w.WriteHeader(&tar.Header{Name: files[i], Size: int64(len(files[i+1]))})
		_, _ = io.WriteString(w, files[i+1])
	}
	w.Close()
	return out.Bytes()
}

func gzipped(data []byte) []byte {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	_, _ = w.Write(data)
	w.Close()
	return out.Bytes()
}

func (s *server) oci(suffix, path string) Request {
	return Request{OCIReference: s.Listener.Addr().String() + "/team" + suffix, OCIPath: path, PlainHTTP: s.TLS == nil}
}

func TestFilesInArtifacts(t *testing.T) {
	reg := newTestRegistry(t)
	oras := reg.push("oras", reg.layer("a.json", []byte("A")), reg.layer("dir/b.json", []byte("B")))
	reg.push("image",
		reg.layer("", gzipped(tarOf("./d/low.json", "low", "d/both.json", "old", "d/gone.json", "x", "o/gone.json", "x"))),
		reg.layer("", tarOf("d/.wh.gone.json", "", "o/.wh..wh..opq", "", "o/new.json", "new", "/d/both.json", "top", "dir/", "")),
		reg.layer("", []byte("no archive")))
	attestation := reg.push("attestation")
	attestation.Platform = &v1.Platform{OS: "unknown"}
	index, _ := json.Marshal(manifest{Manifests: []v1.Descriptor{attestation, oras}})
	reg.put(http.MethodPut, "manifests/index", types.OCIImageIndex, index)
	s := serveTLS(t, reg.ServeHTTP)
	d := downloader(t, Options{CAFile: caFile(t, certificateOf(s))})

	for r, want := range map[Request]string{
		s.oci(":oras", "a.json"):       "A",
		s.oci(":oras", "./dir/b.json"): "B",
		s.oci(":index", "a.json"):      "A",
		s.oci(":image", "/d/low.json"): "low",
		s.oci(":image", "d/both.json"): "top",
		s.oci(":image", "o/new.json"):  "new",
	} {
		expectBody(t, d, r, want)
	}
	for r, why := range map[Request]string{
		s.oci(":oras", "c.json"):       "the artifact has no such file",
		s.oci(":image", "d/gone.json"): "the artifact has no such file",
		s.oci(":image", "o/gone.json"): "the artifact has no such file",
		s.oci(":image", "dir"):         "the path is a directory or a link, not a file",
		s.oci(":other", "a.json"):      "the server answered 404 Not Found; check spec.oci.reference and, if the file is private, spec.oci.pullSecretRef",
	} {
		expectFailure(t, d, r, api.ReasonDownloadFailed, why)
	}
}

func TestTagIsRecheckedAndDigestIsNot(t *testing.T) {
	g, reg := NewWithT(t), newTestRegistry(t)
	first := reg.push("v1", reg.layer("a.json", []byte("first")))
	s, d := serve(t, allowedIP, reg.ServeHTTP), downloader(t, Options{})
	byTag, byDigest := s.oci(":v1", "a.json"), s.oci(":v1@"+first.Digest.String(), "a.json")
	for range 2 {
		s.requests()
		expectBody(t, d, byTag, "first")
		expectBody(t, d, byDigest, "first")
	}
	g.Expect(s.calls()).To(Equal([]string{"GET /v2/", "HEAD /v2/team/manifests/v1"}))
	reg.push("v1", reg.layer("a.json", []byte("second")))
	expectBody(t, d, byTag, "second")
}

func TestPlainHTTPOnlyWhenAsked(t *testing.T) {
	s := serve(t, allowedIP, newTestRegistry(t).ServeHTTP)
	r := s.oci(":v1", "a.json")
	r.PlainHTTP = false
	expectFailure(t, downloader(t, Options{}), r, api.ReasonDownloadFailed, "the server does not speak TLS")
	NewWithT(t).Expect(s.calls()).To(BeEmpty())
}

func TestOversizedLayersAndManifestsAreRejected(t *testing.T) {
	reg := newTestRegistry(t)
	bomb := reg.layer("", gzipped(tarOf("big.json", strings.Repeat("0", maxBody+1))))
	reg.push("v1", bomb, bomb, bomb, bomb)
	reg.put(http.MethodPut, "manifests/wide", types.OCIManifestSchema1, []byte(`{"layers":[`+strings.Repeat("{},", 10000)+`{}]}`))
	s, d := serve(t, allowedIP, reg.ServeHTTP), downloader(t, Options{})
	expectFailure(t, d, s.oci(":v1", "big.json"), api.ReasonDownloadFailed, "the file is larger than 16 MiB")
	expectFailure(t, d, s.oci(":v1", "a.json"), api.ReasonDownloadFailed, "the layers to search are larger than 64 MiB")
	expectFailure(t, d, s.oci(":wide", "a.json"), api.ReasonDownloadFailed, "the manifest is larger than 1 MiB or has too many entries")
}

// diverting answers the paths that contain part with handler.
func diverting(reg http.Handler, part string, handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, part) {
			handler(w, r)
			return
		}
		reg.ServeHTTP(w, r)
	}
}

func TestDigestsAreVerified(t *testing.T) {
	reg, d := newTestRegistry(t), downloader(t, Options{})
	pushed := reg.push("v1", reg.layer("", tarOf("a.json", "A")))
	s := serve(t, allowedIP, diverting(reg, "/blobs/", text(string(tarOf("a.json", "B")))))
	expectFailure(t, d, s.oci(":v1", "a.json"), api.ReasonDownloadFailed, "a layer does not match its digest")
	s = serve(t, allowedIP, diverting(reg, "/manifests/", text("{}")))
	expectFailure(t, d, s.oci("@"+pushed.Digest.String(), "a.json"), api.ReasonDownloadFailed, "the manifest does not match its digest")
}

func challenging(challenge, authorization string, next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != authorization {
			w.Header().Set("WWW-Authenticate", challenge)
			http.Error(w, "secret", http.StatusUnauthorized)
			return
		}
		next(w, r)
	}
}

func TestRegistryLogin(t *testing.T) {
	const basic = "Basic bWU6cHc=" // me:pw
	reg := newTestRegistry(t)
	reg.push("v1", reg.layer("a.json", []byte("A")))
	tokens := serve(t, allowedIP, challenging("Basic", basic, text(`{"access_token":"T"}`)))
	for challenge, authorization := range map[string]string{
		`Basic realm="r"`: basic,
		fmt.Sprintf("Bearer realm=%q", tokens.named("good.test")): "Bearer T",
	} {
		g, d := NewWithT(t), downloader(t, Options{})
		bucket := serve(t, allowedIP, text("A"))
		s := serve(t, allowedIP, challenging(challenge, authorization, diverting(reg, "/blobs/", redirect(bucket.URL))))
		r := s.oci(":v1", "a.json")
		config := fmt.Sprintf(`{"credsStore":"none","auths":{%q:{"auth":"bWU6cHc="}}}`, s.Listener.Addr())

		ambient := t.TempDir()
		g.Expect(os.WriteFile(filepath.Join(ambient, "config.json"), []byte(strings.Replace(config, `"credsStore":"none",`, "", 1)), 0o600)).To(Succeed())
		t.Setenv("DOCKER_CONFIG", ambient)
		expectFailure(t, d, r, api.ReasonDownloadFailed, "the server answered 401 Unauthorized; give credentials that may read it in spec.oci.pullSecretRef")

		r.DockerConfig = config
		expectBody(t, d, r, "A")
		g.Expect(bucket.requests()).To(ConsistOf(HaveField("Header", Not(HaveKey("Authorization")))))

		r.DockerConfig = "secret"
		expectFailure(t, d, r, api.ReasonDownloadFailed, "the pull secret is not a valid .dockerconfigjson")
	}
}

func TestRegistryCannotLeadToARefusedAddress(t *testing.T) {
	reg, d := newTestRegistry(t), downloader(t, Options{})
	reg.push("v1", reg.layer("a.json", []byte("A")))
	inner := serve(t, refusedIP, text("A"))
	for host, target := range map[string]string{refusedIP: inner.URL, "bad.test": strings.Replace(inner.URL, refusedIP, "bad.test", 1)} {
		for _, handler := range []http.HandlerFunc{
			diverting(reg, "/blobs/", redirect(target)),
			challenging(fmt.Sprintf("Bearer realm=%q", target), "Bearer T", reg.ServeHTTP),
		} {
			expectFailure(t, d, serve(t, allowedIP, handler).oci(":v1", "a.json"), api.ReasonAddressNotAllowed, refused(host, "a loopback address"))
		}
	}
	NewWithT(t).Expect(inner.calls()).To(BeEmpty())
}

func TestCredentialsPickTheClosestEntry(t *testing.T) {
	g := NewWithT(t)
	const config = `{"auths":{
		"https://index.docker.io/v1/": {"username":"hub"},
		"good.test": {"username":"host"},
		"good.test/team": {"username":"team"}}}`
	for repo, want := range map[string]string{
		"docker.io/team/a": "hub", "good.test/teams": "host", "good.test/team/a": "team",
		"good.test:5000/team": "", "good.test.other.test/team": "",
	} {
		parsed, err := name.NewRepository(repo)
		g.Expect(err).NotTo(HaveOccurred())
		auth, err := credentials(config, parsed)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(auth.Authorization()).To(HaveField("Username", want), repo)
	}
}
