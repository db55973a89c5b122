<!-- Lists Lucene's jars, whose parser reads the synonyms export in a test. Nothing is built. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>tmrw</groupId>
  <artifactId>lucene-for-tests</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency>
      <groupId>org.apache.lucene</groupId>
      <artifactId>lucene-analysis-common</artifactId>
      <version>9.12.1</version>
    </dependency>
  </dependencies>
</project>
