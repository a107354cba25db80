package desired

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/download"
)

// downloadReport is the state of a download at the end of a Load.
type downloadReport struct {
	// inUse is nil if there is no file, or no download.
	inUse *api.DownloadStatus
	// givenUp is the last revision that was needed again, and that the server no longer had.
	givenUp string
}

// reportDownload returns nil for a download whose credentials have never been read.
func (x *load) reportDownload() *downloadReport {
	if x.Declaration.Download == nil {
		return &downloadReport{}
	}
	if d := x.state.download.Load(); d != nil {
		return d.report()
	}
	return nil
}

// RecordDownload sets status.download. status.Digest must already be up to date.
func (c Content) RecordDownload(status *api.SyncStatus) {
	if c.download == nil {
		return
	}
	stored := status.Download
	// The hash belongs to the content that Grafana has accepted, which may not be the current one.
	switch status.Download = c.download.inUse.DeepCopy(); {
	case status.Download == nil:
	case c.Current != nil && (c.Current.Digest == status.Digest || status.Digest == ""):
		status.Download.InputsHash = c.Current.settingsHash
	case c.LastGood != nil && c.LastGood.basis != lastGood:
		status.Download.InputsHash = c.LastGood.settingsHash
	case stored != nil:
		status.Download.InputsHash = stored.InputsHash
	}
}

// GaveUp reports whether a downloaded file was replaced because it was needed again and the server no longer had it.
func (c Content) GaveUp(revision string) bool {
	return c.download != nil && c.download.givenUp == revision
}

// storedDownload returns the download that an earlier process used, or a zero one.
func storedDownload(resource api.Resource, request download.Request) api.DownloadStatus {
	status := resource.GetSyncStatus()
	if status.Download != nil {
		return *status.Download
	}
	// Earlier releases stored only status.source, whose name leaves out the URL's query. For a URL
	// with a query, only a status that is Ready for this very spec shows that the address is the same.
	from, ready := status.Source, meta.FindStatusCondition(status.Conditions, api.ConditionReady)
	if from == nil || ready == nil || from.Kind != request.Kind() || from.Name != request.String() ||
		strings.Contains(request.URL, "?") && !isReadyForSpec(resource) {
		return api.DownloadStatus{}
	}
	return api.DownloadStatus{AddressHash: request.AddressHash(), Revision: from.Revision, Since: ready.LastTransitionTime}
}

// storedSettingsHash is "" in the status of an earlier release, and if nothing has rendered yet.
func storedSettingsHash(resource api.Resource) string {
	return cmp.Or(resource.GetSyncStatus().Download, &api.DownloadStatus{}).InputsHash
}

func isStalled(resource api.Resource) bool {
	return meta.IsStatusConditionTrue(resource.GetSyncStatus().Conditions, api.ConditionStalled)
}

func isReadyForSpec(resource api.Resource) bool {
	status := resource.GetSyncStatus()
	return status.ObservedGeneration == resource.GetGeneration() && meta.IsStatusConditionTrue(status.Conditions, api.ConditionReady)
}
