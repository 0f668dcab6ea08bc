// Each rank opens the file for itself and makes independent calls. A collective one would block the
// others once a rank has failed.

#include <terrace/io/parallel_file.hpp>
#include <terrace/kernels/ranks/mpi.hpp>

namespace terrace::detail {
namespace {

class MpiFile final : public OpenFile {
 public:
  MpiFile(const std::filesystem::path& path, Access access, std::string action)
      : OpenFile(std::move(action)) {
    // Open MPI 4.1 cannot open a path of one letter.
    check(MPI_File_open(MPI_COMM_SELF, std::filesystem::absolute(path).c_str(),
                        access == Access::read ? MPI_MODE_RDONLY : MPI_MODE_WRONLY, MPI_INFO_NULL,
                        &handle_));
    MPI_File_set_errhandler(handle_, MPI_ERRORS_RETURN);
  }
  ~MpiFile() override { MPI_File_close(&handle_); }

  Index size() override {
    MPI_Offset bytes = 0;
    check(MPI_File_get_size(handle_, &bytes));
    return bytes;
  }
  void sync() override { check(MPI_File_sync(handle_)); }

 private:
  Index read_some(Index offset, char* data, int bytes) override {
    return transfer(MPI_File_read_at, offset, data, bytes);
  }
  Index write_some(Index offset, const char* data, int bytes) override {
    return transfer(MPI_File_write_at, offset, data, bytes);
  }

  template <class Call, class Byte>
  Index transfer(Call call, Index offset, Byte* data, int bytes) const {
    MPI_Status status{};
    check(call(handle_, offset, data, bytes, MPI_BYTE, &status));
    int count = 0;
    MPI_Get_count(&status, MPI_BYTE, &count);
    return count;
  }

  void check(int code) const {
    if (code == MPI_SUCCESS) return;
    char text[MPI_MAX_ERROR_STRING] = {};
    int length = 0;
    MPI_Error_string(code, text, &length);
    const std::string_view message = text;
    fail(message.substr(0, message.find('\n')));
  }

  MPI_File handle_ = MPI_FILE_NULL;
};

}  // namespace

std::unique_ptr<OpenFile> open_mpi_file(const std::filesystem::path& path, Access access,
                                        std::string action) {
  return std::make_unique<MpiFile>(path, access, std::move(action));
}

}  // namespace terrace::detail
