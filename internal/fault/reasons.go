package fault

import api "hashboard.dev/hashboard/api/v1beta1"

// Retry says when a sync that has failed is tried again, if none of its inputs change.
type Retry int

const (
	// RetryPolling backs off to half a minute, or further if Grafana keeps refusing a request.
	RetryPolling Retry = iota
	// RetryQuickly backs off to a few seconds, or further if Grafana keeps refusing a request.
	RetryQuickly
	// RetryUntilCleared backs off to half a minute even after a refusal, because a person may clear the obstacle in Grafana at any time.
	RetryUntilCleared
	// RetryAtResync waits for the next resync.
	RetryAtResync
	// RetryRarely waits for the next resync, and further backs off as after a refusal. Only other content is likely to help.
	RetryRarely
)

type class struct {
	transient, unfit bool
	retry            Retry
}

// classes says how each reason for failing is treated. A reason that is not listed
// makes its resource Stalled, and is retried by polling.
var classes = map[string]class{
	api.ReasonClaimNotFound:        {transient: true, retry: RetryQuickly},
	api.ReasonContactPointNotFound: {transient: true, unfit: true, retry: RetryQuickly},
	api.ReasonDatasourceNotFound:   {transient: true, unfit: true, retry: RetryQuickly},
	api.ReasonDownloadFailed:       {transient: true, retry: RetryQuickly},
	api.ReasonFolderNotFound:       {transient: true, retry: RetryUntilCleared},
	api.ReasonGrafanaError:         {transient: true, retry: RetryQuickly},
	api.ReasonInUse:                {transient: true, retry: RetryUntilCleared},
	api.ReasonInternalError:        {transient: true, retry: RetryQuickly},
	api.ReasonInvalidContent:       {retry: RetryAtResync},
	api.ReasonKubernetesError:      {transient: true, retry: RetryQuickly},
	api.ReasonLibraryPanelNotFound: {transient: true, unfit: true, retry: RetryQuickly},
	api.ReasonMuteTimingNotFound:   {transient: true, unfit: true, retry: RetryQuickly},
	api.ReasonNoMatchingInstance:   {transient: true, retry: RetryQuickly},
	api.ReasonNotAllowed:           {unfit: true, retry: RetryAtResync},
	api.ReasonPolicyNotFound:       {transient: true},
	api.ReasonPolicyNotReady:       {transient: true},
	api.ReasonProgressing:          {transient: true, retry: RetryQuickly},
	api.ReasonRateLimited:          {transient: true, retry: RetryQuickly},
	api.ReasonRejected:             {unfit: true, retry: RetryRarely},
	api.ReasonRemoving:             {transient: true, retry: RetryQuickly},
	api.ReasonSourceNotFound:       {transient: true, retry: RetryQuickly},
	api.ReasonTeamNotFound:         {transient: true},
	api.ReasonTitleConflict:        {retry: RetryUntilCleared},
	api.ReasonUnauthorized:         {retry: RetryQuickly},
	api.ReasonUnreachable:          {transient: true, retry: RetryQuickly},
	api.ReasonUnsupported:          {unfit: true},
}

// Transient reports whether a failure may end without anyone's help. Its resource is then Reconciling, and not Stalled.
func Transient(reason string) bool { return classes[reason].transient }

// Unfit reports whether err means that one Grafana can't accept content that rendered well. That Grafana keeps the last good version.
func Unfit(err error) bool { return classes[Reason(err)].unfit }

// RetryOf says when a sync that failed with err is tried again.
func RetryOf(err error) Retry { return classes[Reason(err)].retry }
