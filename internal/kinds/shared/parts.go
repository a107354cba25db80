package shared

import (
	"slices"
	"strings"
	"sync"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/render"
)

// A rule group and a contact point have no field for an ownership mark, so each rule or integration has one.

// PartMark is such a mark. Its UID is that of the whole object.
type PartMark struct {
	ownership.Mark
	// Part is the part's own uid. It differs if the mark was copied along with a part.
	Part string `json:"part"`
}

// ValidFor reports whether the mark, which may be nil, was written to the part with this uid.
func (m *PartMark) ValidFor(uid string) bool { return m != nil && m.Part == uid && m.Owner != "" }

// Holder returns the fields of a mark that say who holds the object. The others change
// with every edit, and on each part they would have every edit rewrite all parts.
func Holder(mark ownership.Mark) ownership.Mark {
	return ownership.Mark{Owner: mark.Owner, Resource: mark.Resource, UID: mark.UID, Writer: mark.Writer, Adopted: mark.Adopted, Released: mark.Released}
}

// SameHolder ignores Writer, so that a rebuilt cluster has nothing to rewrite.
func SameHolder(a, b ownership.Mark) bool {
	return a.Owner == b.Owner && a.Resource == b.Resource && a.UID == b.UID && a.Adopted == b.Adopted && a.Released == b.Released
}

// CompleteMark takes the fields that Holder leaves out from the status, if that is the holder's. It reports whether it did.
func CompleteMark(mark *ownership.Mark, record api.InstanceStatus) bool {
	if !record.Held() || mark.Writer != record.Writer || mark.UID != record.UID {
		return false
	}
	mark.Digest, mark.Seal, mark.Bindings, mark.Inputs = record.Digest, record.Seal, record.Bindings, record.Inputs
	mark.Folder, mark.Path = record.FolderUID, record.PathHash
	return true
}

func partHash(uid string) string { return render.DeriveUID(uid)[:8] }

// ListParts returns the value of Live.Parts for the parts with these uids.
func ListParts(uids []string) string {
	hashes := make([]string, len(uids))
	for i, uid := range uids {
		hashes[i] = partHash(uid)
	}
	slices.Sort(hashes)
	return strings.Join(hashes, ",")
}

// WasWritten reports whether the status lists a part as the resource's own, on this server.
func WasWritten(s *adapter.Session, record api.InstanceStatus, uid string) bool {
	return IsHeldHere(s, record) && strings.Contains(record.Parts, partHash(uid))
}

// RecordedHolders returns a function that finds a part's holder in the statuses of a kind's resources, or gives nil.
// It is for a part that has no mark, which an edit in Grafana may have dropped.
func RecordedHolders(s *adapter.Session, kind string) func(uid string) *ownership.Mark {
	byHash := sync.OnceValue(func() map[string]ownership.Mark {
		holders := map[string]ownership.Mark{}
		for _, resource := range s.Cluster.Resources(kind) {
			for _, record := range resource.GetSyncStatus().Instances {
				for hash := range strings.SplitSeq(record.Parts, ",") {
					if IsHeldHere(s, record) {
						holders[hash] = ownership.Mark{
							Owner: record.OwnerID, Resource: resource.GetNamespace() + "/" + resource.GetName(), UID: record.UID, Writer: record.Writer, Adopted: record.Adopted,
						}
					}
				}
			}
		}
		return holders
	})
	return func(uid string) *ownership.Mark {
		if holder, found := byHash()[partHash(uid)]; found {
			return &holder
		}
		return nil
	}
}

// IsHeldHere reports whether a record says that its resource holds an object on the session's server.
func IsHeldHere(s *adapter.Session, record api.InstanceStatus) bool {
	return record.Held() && strings.HasPrefix(record.URL, s.Grafana.Link()+"/")
}
