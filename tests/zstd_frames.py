"""One zstd frame to bytes and back, by the libzstd that every machine with kwatch has."""

from ctypes import CDLL, c_size_t, c_void_p, create_string_buffer

CHECKSUM_FLAG = 201

zstd = CDLL("libzstd.so.1")
zstd.ZSTD_createCCtx.restype = c_void_p
for function in zstd.ZSTD_compress2, zstd.ZSTD_decompress, zstd.ZSTD_getFrameContentSize:
    function.restype = c_size_t


class ZstdError(Exception):
    pass


def checked(size):
    if zstd.ZSTD_isError(c_size_t(size)):
        raise ZstdError
    return size


def compress(data):
    context, frame = c_void_p(zstd.ZSTD_createCCtx()), create_string_buffer(2 * len(data) + 64)
    zstd.ZSTD_CCtx_setParameter(context, CHECKSUM_FLAG, 1)
    size = zstd.ZSTD_compress2(context, frame, c_size_t(len(frame)), data, c_size_t(len(data)))
    zstd.ZSTD_freeCCtx(context)
    return frame[: checked(size)]


def decompress(frame):
    data = create_string_buffer(checked(zstd.ZSTD_getFrameContentSize(frame, c_size_t(len(frame)))))
    checked(zstd.ZSTD_decompress(data, c_size_t(len(data)), frame, c_size_t(len(frame))))
    return data.raw
