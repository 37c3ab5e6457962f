/* All of Rondo that touches Apache Arrow's C++. No exception leaves it. */
#include "library.h"

#include <arrow/c/bridge.h>
#include <arrow/io/memory.h>
#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/column_writer.h>
#include <parquet/file_writer.h>

#include <cerrno>
#include <cstring>

struct parquet_file {
    std::shared_ptr<arrow::Buffer> bytes;
    std::shared_ptr<parquet::FileMetaData> footer;
};

namespace {

using arrow::Status;

template <typename Work> Status caught(Work work) noexcept {
    try {
        return work();
    } catch (const std::bad_alloc &) {
        return Status::OutOfMemory("no memory");
    } catch (const std::exception &cause) {
        return Status::Invalid(cause.what());
    }
}

template <typename Work> rondo_status guarded(rondo_status failure, rondo_error *err, Work work) {
    const Status status = caught(work);
    if (status.ok())
        return RONDO_OK;
    if (err)
        snprintf(err->message, sizeof err->message, "%s", status.message().c_str());
    return status.IsOutOfMemory() ? RONDO_ENOMEM : failure;
}

/* Arrow's own allocator keeps tens of MB that no budget could win back. */
arrow::MemoryPool *pool() {
    return arrow::system_memory_pool();
}

/* ---- Reading ---- */

using FileReader = std::unique_ptr<parquet::arrow::FileReader>;

arrow::Result<FileReader> new_reader(const parquet_file &file, size_t batch_rows) {
    parquet::ReaderProperties checked(pool());
    checked.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties settings(/*use_threads=*/false);
    settings.set_pre_buffer(false);
    settings.set_batch_size(static_cast<int64_t>(batch_rows));
    settings.set_arrow_extensions_enabled(true); /* to tell a UUID from other bytes */
    /* Spark's timestamps. As nanoseconds, those past 2262 would wrap around. */
    settings.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
    parquet::arrow::FileReaderBuilder builder;
    ARROW_RETURN_NOT_OK(
        builder.Open(std::make_shared<arrow::io::BufferReader>(file.bytes), checked, file.footer));
    return builder.memory_pool(pool())->properties(settings)->Build();
}

/* Arrow's stream of batches only borrows its reader. */
struct Batches : arrow::RecordBatchReader {
    FileReader reader;
    std::unique_ptr<arrow::RecordBatchReader> batches;

    std::shared_ptr<arrow::Schema> schema() const override {
        return batches->schema();
    }
    Status ReadNext(std::shared_ptr<arrow::RecordBatch> *batch) override {
        return caught([&] {
            ARROW_RETURN_NOT_OK(batches->ReadNext(batch));
            return *batch ? (*batch)->Validate() : Status::OK();
        });
    }
};

Status check_counts(const parquet::FileMetaData &footer) {
    int64_t left = footer.num_rows();
    for (int i = 0; i < footer.num_row_groups(); i++) {
        const auto group = footer.RowGroup(i);
        if (group->num_rows() < 0 || group->num_rows() > left || group->num_columns() == 0 ||
            group->num_rows() > group->ColumnChunk(0)->num_values())
            return Status::Invalid("row group ", i + 1, " promises more rows than it holds");
        left -= group->num_rows();
    }
    return left ? Status::Invalid("it promises more rows than it holds") : Status::OK();
}

rondo_status file_open(const char *bytes, size_t size, parquet_file **opened, ArrowSchema *schema,
                       rondo_error *err) {
    return guarded(RONDO_EDATA, err, [&] {
        auto file = std::make_unique<parquet_file>();
        file->bytes = std::make_shared<arrow::Buffer>(std::string_view(bytes, size));
        ARROW_ASSIGN_OR_RAISE(const FileReader reader, new_reader(*file, 1));
        file->footer = reader->parquet_reader()->metadata();
        ARROW_RETURN_NOT_OK(check_counts(*file->footer));
        std::shared_ptr<arrow::Schema> fields;
        ARROW_RETURN_NOT_OK(reader->GetSchema(&fields));
        ARROW_RETURN_NOT_OK(arrow::ExportSchema(*fields, schema));
        *opened = file.release();
        return Status::OK();
    });
}

size_t file_groups(const parquet_file *file) {
    return static_cast<size_t>(file->footer->num_row_groups());
}

size_t file_group_rows(const parquet_file *file, size_t group) {
    return static_cast<size_t>(file->footer->RowGroup(static_cast<int>(group))->num_rows());
}

/* Parquet stores a nested field as one column for each of its leaves. */
std::vector<int> leaves_of(const parquet::SchemaDescriptor &schema, const parquet_slice &slice) {
    std::vector<int> leaves;
    const size_t *wanted = slice.columns, *end = wanted + slice.column_count;
    for (int leaf = 0; leaf < schema.num_columns(); leaf++) {
        const int field = schema.group_node()->FieldIndex(*schema.GetColumnRoot(leaf));
        if (std::binary_search(wanted, end, static_cast<size_t>(field)))
            leaves.push_back(leaf);
    }
    return leaves;
}

rondo_status file_stream(const parquet_file *file, const parquet_slice *slice,
                         ArrowArrayStream *stream, rondo_error *err) {
    return guarded(RONDO_EDATA, err, [&] {
        auto owner = std::make_shared<Batches>();
        ARROW_ASSIGN_OR_RAISE(owner->reader, new_reader(*file, slice->batch_rows));
        ARROW_ASSIGN_OR_RAISE(owner->batches, owner->reader->GetRecordBatchReader(
                                                  {static_cast<int>(slice->group)},
                                                  leaves_of(*file->footer->schema(), *slice)));
        return arrow::ExportRecordBatchReader(owner, stream);
    });
}

void file_close(parquet_file *file) {
    delete file;
}

/* ---- Writing ---- */

struct Sink : arrow::io::OutputStream {
    FILE *stream = nullptr; /* NULL once nothing more may be written */
    int64_t position = 0;

    Status Write(const void *data, int64_t size) override {
        if (stream && size && fwrite(data, static_cast<size_t>(size), 1, stream) != 1)
            return Status::Invalid(strerror(errno));
        position += size;
        return Status::OK();
    }
    arrow::Result<int64_t> Tell() const override {
        return position;
    }
    Status Close() override {
        return Status::OK();
    }
    bool closed() const override {
        return false;
    }
};

} // namespace

struct parquet_writer {
    std::shared_ptr<Sink> sink = std::make_shared<Sink>();
    std::unique_ptr<parquet::ParquetFileWriter> file;
    parquet::RowGroupWriter *group = nullptr;
};

namespace {

/* Each type gets the encoding that shrinks it for little work. Distances hardly shrink at all. */
parquet::schema::NodePtr describe(const parquet_column &column,
                                  parquet::WriterProperties::Builder &settings) {
    using parquet::LogicalType, parquet::Type;
    const auto node = [&](Type::type type, const std::shared_ptr<const LogicalType> &meaning) {
        const auto repetition =
            column.nullable ? parquet::Repetition::OPTIONAL : parquet::Repetition::REQUIRED;
        return parquet::schema::PrimitiveNode::Make(column.name, repetition, meaning, type);
    };
    switch (column.type) {
    case PARQUET_INT32:
        settings.enable_dictionary(column.name);
        return node(Type::INT32, LogicalType::None());
    case PARQUET_INT64:
    case PARQUET_UINT64:
        settings.encoding(column.name, parquet::Encoding::DELTA_BINARY_PACKED);
        return node(Type::INT64, LogicalType::Int(64, column.type == PARQUET_INT64));
    case PARQUET_DOUBLE:
        return node(Type::DOUBLE, LogicalType::None());
    default:
        settings.compression(column.name, parquet::Compression::SNAPPY)
            ->disable_statistics(column.name);
        return node(Type::BYTE_ARRAY, LogicalType::String());
    }
}

rondo_status writer_open(FILE *stream, const parquet_column *columns, size_t count,
                         parquet_writer **opened, rondo_error *err) {
    return guarded(RONDO_EIO, err, [&] {
        parquet::WriterProperties::Builder settings;
        settings.memory_pool(pool())->disable_dictionary()->enable_page_checksum();
        parquet::schema::NodeVector fields;
        for (size_t i = 0; i < count; i++)
            fields.push_back(describe(columns[i], settings));
        const auto root = std::static_pointer_cast<parquet::schema::GroupNode>(
            parquet::schema::GroupNode::Make("schema", parquet::Repetition::REQUIRED, fields));
        auto writer = std::make_unique<parquet_writer>();
        writer->sink->stream = stream;
        writer->file = parquet::ParquetFileWriter::Open(writer->sink, root, settings.build());
        *opened = writer.release();
        return Status::OK();
    });
}

rondo_status writer_start_group(parquet_writer *writer, rondo_error *err) {
    return guarded(RONDO_EIO, err, [&] {
        writer->group = writer->file->AppendBufferedRowGroup();
        return Status::OK();
    });
}

template <typename Writer>
void append_as(parquet::ColumnWriter *column, size_t rows, const int16_t *present,
               const void *values) {
    static_cast<Writer *>(column)->WriteBatch(static_cast<int64_t>(rows), present, nullptr,
                                              static_cast<const typename Writer::T *>(values));
}

static_assert(sizeof(parquet_bytes) == sizeof(parquet::ByteArray) &&
              offsetof(parquet_bytes, data) == offsetof(parquet::ByteArray, ptr));

rondo_status writer_append(parquet_writer *writer, size_t index, size_t rows,
                           const int16_t *present, const void *values, rondo_error *err) {
    return guarded(RONDO_EIO, err, [&] {
        parquet::ColumnWriter *column = writer->group->column(static_cast<int>(index));
        if (column->type() == parquet::Type::INT32)
            append_as<parquet::Int32Writer>(column, rows, present, values);
        else if (column->type() == parquet::Type::INT64)
            append_as<parquet::Int64Writer>(column, rows, present, values);
        else if (column->type() == parquet::Type::DOUBLE)
            append_as<parquet::DoubleWriter>(column, rows, present, values);
        else
            append_as<parquet::ByteArrayWriter>(column, rows, present, values);
        return Status::OK();
    });
}

rondo_status writer_finish(parquet_writer *writer, rondo_error *err) {
    return guarded(RONDO_EIO, err, [&] {
        writer->file->Close();
        return Status::OK();
    });
}

void writer_close(parquet_writer *writer) {
    writer->sink->stream = nullptr;
    delete writer;
}

} // namespace

const parquet_library rondo_parquet_library = {
    {file_open, file_groups, file_group_rows, file_stream, file_close},
    {writer_open, writer_start_group, writer_append, writer_finish, writer_close},
};
