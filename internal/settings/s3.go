package settings

// How s3:// addresses are reached. The names are those that AWS's own tools read.
var (
	S3KeyID = define(Info{
		Name: "AWS_ACCESS_KEY_ID", Secret: true,
		Help: "The access key for s3:// addresses. Unset, it is that of AWS_PROFILE in ~/.aws.",
	}, text)
	S3Secret = define(Info{Name: "AWS_SECRET_ACCESS_KEY", Secret: true, Help: "The secret of that access key."}, text)
	S3Token  = define(Info{Name: "AWS_SESSION_TOKEN", Secret: true, Help: "The token of a temporary access key."}, text)
	S3Region = define(Info{
		Name: "AWS_REGION",
		Help: "The region of the buckets. Unset, it is AWS_DEFAULT_REGION, or else the store is asked.",
	}, text)
	S3DefaultRegion = define(Info{Name: "AWS_DEFAULT_REGION", Help: "Stands in for AWS_REGION."}, text)
	S3Endpoint      = define(Info{
		Name: "AWS_ENDPOINT_URL_S3", Secret: true,
		Help: "An S3-compatible store, such as https://s3.example:9000. Unset, it is AWS_ENDPOINT_URL, or else Amazon S3.",
	}, text)
	AWSEndpoint = define(Info{Name: "AWS_ENDPOINT_URL", Secret: true, Help: "Stands in for AWS_ENDPOINT_URL_S3."}, text)
)
