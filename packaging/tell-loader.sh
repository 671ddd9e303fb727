#!/bin/sh
# After libkwatch.so came to or left a folder: refreshes the loader's cache if that covers the
# folder, and says so if the bare LD_PRELOAD=libkwatch.so would not load this copy.
#
#     packaging/tell-loader.sh FOLDER
set -eu
PATH=$PATH:/usr/sbin:/sbin
folder=$(realpath -m "$1")
library=$folder/libkwatch.so

if [ -w /etc/ld.so.cache ] && ldconfig -N -X -v 2>/dev/null | cut -d: -f1 | grep -qxF "$folder"; then
    ldconfig
fi
[ -e "$library" ] || exit 0

found=$(env LD_TRACE_LOADED_OBJECTS=1 LD_PRELOAD=libkwatch.so true 2>/dev/null |
    sed -n 's/.*libkwatch.so => \(.*\) (0x.*/\1/p')
if [ -z "$found" ] || [ "$(realpath "$found")" != "$library" ]; then
    echo "The loader does not find libkwatch.so in $folder${found:+, but in $(dirname "$found")}."
    echo "Use 'kwatch run', or LD_PRELOAD=$library, or add the folder to LD_LIBRARY_PATH."
fi
