package source

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/config"
)

// addressingStyle reads a setting of the profile that the AWS command line honours and the library does not.
func addressingStyle() (string, error) {
	env, _ := config.NewEnvConfig()
	text, _ := os.ReadFile(cmp.Or(env.SharedConfigFile, config.DefaultSharedConfigFilename())) // there may be none
	wanted, profile, style := cmp.Or(env.SharedConfigProfile, "default"), "", "auto"
	for line := range strings.Lines(string(text)) {
		if section, ok := strings.CutPrefix(strings.TrimSpace(line), "["); ok {
			section, _, _ = strings.Cut(section, "]")
			profile = strings.Trim(strings.TrimPrefix(strings.TrimSpace(section), "profile "), ` "'`)
		}
		key, value, _ := strings.Cut(line, "=")
		words := strings.Fields(value)
		if profile == wanted && strings.TrimSpace(key) == "addressing_style" && len(words) > 0 {
			style = words[0]
		}
	}
	if style != "path" && style != "virtual" && style != "auto" {
		return "", fmt.Errorf("addressing_style is %q in the AWS profile %s: write path, virtual or auto",
			style, wanted)
	}
	return style, nil
}

// wantsPathStyle is true of a server that may have no host name for each bucket. The large clouds insist on one.
func wantsPathStyle(endpoint string) bool {
	clouds := []string{".amazonaws.com", ".aliyuncs.com", ".myqcloud.com", ".volces.com", ".ivolces.com",
		".myhuaweicloud.com"}
	address, err := url.Parse(endpoint)
	return err == nil && endpoint != "" && !slices.ContainsFunc(clouds, func(cloud string) bool {
		return strings.HasSuffix(address.Hostname(), cloud)
	})
}
