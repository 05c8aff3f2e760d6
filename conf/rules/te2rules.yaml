# Needs the te2rules extra, whose licence is non-commercial.
methods: [te2rules]
also_te2rules: false
