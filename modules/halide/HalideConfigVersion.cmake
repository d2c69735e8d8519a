# The release whose interface is followed. Older spellings are kept too, so a request for any version is met.
set(PACKAGE_VERSION 21.0.0)
set(PACKAGE_VERSION_COMPATIBLE TRUE)
