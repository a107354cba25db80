// Package ownership holds the two records of who wrote what: a mark on each
// object in Grafana, and a list of claims on each resource in Kubernetes. Both
// are stored formats that every later release must read.
package ownership

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/types"
)

// Mark is the ownership mark: it records which resource wrote an object in Grafana, and from what content. It is
// stored in Grafana, so it survives a crash, a lost status and a rebuilt cluster.
type Mark struct {
	// Owner is the owner ID of the Grafana resource through which the object was written.
	Owner string `json:"owner"`
	// Resource is the holder's namespace/name. If it is empty, any resource of the owner may take the object.
	Resource string `json:"resource,omitempty"`
	// UID is the object's uid. It differs if the mark was copied along with a dashboard.
	UID string `json:"uid"`

	Digest string `json:"digest,omitempty"`
	Folder string `json:"folder,omitempty"`
	// Path is a hash of the folder path that resolved to Folder. It distinguishes a path that was changed in the
	// spec from a folder that was renamed in Grafana.
	Path string `json:"path,omitempty"`
	// Bindings says what the content's inputs resolved to.
	Bindings string `json:"bindings,omitempty"`
	// Inputs says which datasource each input stays bound to.
	Inputs string `json:"inputs,omitempty"`
	// Seal is a digest of the object's secrets, which Digest leaves out.
	Seal string `json:"seal,omitempty"`
	// Shared means that the resource declared a public link.
	Shared bool `json:"shared,omitempty"`
	// Parts lists the uids of the library panels that came with a dashboard.
	Parts []string `json:"parts,omitempty"`
	// PartIDs has the ids of the panels that the operator created, because a browser edit drops a panel's own mark.
	PartIDs map[string]int64 `json:"partIDs,omitempty"`
	// Source and SourceUID identify the ConfigMap, for use after a restore has lost the order of the generations.
	Source    string `json:"source,omitempty"`
	SourceUID string `json:"sourceUID,omitempty"`

	// Writer is a hash of the metadata.uid of the resource that wrote the object, so it differs between clusters.
	Writer string `json:"writer,omitempty"`

	// Adopted means that someone else created the object.
	Adopted bool `json:"adopted,omitempty"`
	// Released means that the holder orphaned the object, so anyone may adopt it.
	Released bool `json:"released,omitempty"`
}

// WriterOf returns the Writer for a resource. It is short because a mark may have to fit in a version message.
func WriterOf(resource types.UID) string { return fmt.Sprintf("%.4x", sha256.Sum256([]byte(resource))) }

// NamespaceOf returns the namespace in a Mark's Resource.
func NamespaceOf(resource string) string {
	namespace, _, _ := strings.Cut(resource, "/")
	return namespace
}
